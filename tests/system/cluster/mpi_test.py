#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""An ordinary user's MPICH job, recorded under a real Slurm and under mpirun."""

import json
import os
import shutil
import tempfile
from contextlib import ExitStack

from lib import servers, slurm, tap
from lib.groups import members
from lib.jobs import behaviours, prepare
from lib.live import IXSTAT, Case, load
from lib.pages import page_data

ALICE, RANKS, STEPS = slurm.USERS["alice"], 8, 8
SPMD = shutil.copy(tap.TOP / "build/tests/workloads/spmd-mpi", tempfile.gettempdir())
SRUN = f"srun --mpi=pmi2 --overcommit -n {RANKS}"
MPIRUN = f"mpirun.mpich -launcher fork -n {RANKS}"
RECORD = f"{IXSTAT} run --record run.%h.%r.ixs"


class Mpi(Case):
    def setUp(self):
        super().setUp()
        load()
        self.work = servers.directory(self.stack) / "work"
        prepare(self.work)
        os.chown(self.work, ALICE, ALICE)

    def as_alice(self, command):
        return servers.run("sh", "-c", command, cwd=self.work, user=ALICE, group=ALICE, extra_groups=[],
                           timeout=1200)

    def assert_groups(self, ranks):
        self.assertEqual((ranks["count"], ranks["missing"]), (RANKS, 0))
        self.assertEqual([members(group) for group in ranks["groups"]], behaviours(RANKS))

    def assert_one_job(self):
        self.assertEqual(sorted(file.name for file in self.work.glob("*.ixs")),
                         [f"run.localhost.{rank}.ixs" for rank in range(RANKS)])
        checked = json.loads(self.as_alice(f"{IXSTAT} check --json -f run.*.ixs"))
        self.assert_groups(checked["ranks"])
        page = self.as_alice(f"{IXSTAT} report -o - run.*.ixs")
        data = page_data(page)
        mesh, = (row for row in data["files"]["rows"] if row[0].endswith("/mesh"))
        self.assertEqual(mesh[2 + data["measures"].index("reads")], 3 * 200 * STEPS)
        self.assertTrue(json.loads(self.as_alice(f"{IXSTAT} diff --json run.*.ixs -- $(ls -r run.*.ixs)"))["same"])

    def test_srun_records_each_rank(self):
        slurm.start(self.stack, MUNGE, slurm.delegate_cgroup_v2(self.stack))
        self.as_alice(f"{SRUN} {RECORD} {SPMD} . {STEPS}")
        self.assert_one_job()

    def test_mpirun_records_each_rank(self):
        self.as_alice(f"{MPIRUN} {RECORD} {SPMD} . {STEPS}")
        self.assert_one_job()

    def test_leads_under_mpirun(self):
        self.as_alice(f"{IXSTAT} run --leads --json -o report {MPIRUN} {SPMD} . {STEPS}")
        report = json.loads((self.work / "report").read_text())
        self.assert_groups(report["ranks"])
        self.assertGreater(report["leads"]["inferred"], 0)


with ExitStack() as stack:
    servers.install(stack)
    MUNGE = slurm.prepare_node(stack)
    tap.main()
