#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Jobs of a real one-node Slurm, one of which hammers NFS."""

import fcntl
import os
import shutil
from contextlib import ExitStack

from lib import cgroups, servers, slurm, tap
from lib.live import Case, load, rows
from lib.servers import run, wait_until
from lib.workloads.hammer import expected


class Jobs(Case):
    def start_slurm(self, cgroup_conf):
        self.home = slurm.start(self.stack, MUNGE, cgroup_conf)

    def submit(self, user, script):
        """After its script the job makes a file of its id, and waits for the gate."""
        script += f" && : >{self.done}/$SLURM_JOB_ID && flock -s {self.home}/gate true"
        return slurm.submit(user, script)

    def check_two_jobs(self):
        local, self.done = servers.tmpfs(self.stack), servers.tmpfs(self.stack)
        hammer = shutil.copy(tap.TOP / "tests/lib/workloads/hammer.py", self.home)
        gate = self.stack.enter_context(open(self.home / "gate", "w"))
        fcntl.flock(gate, fcntl.LOCK_EX)
        load()
        modest = self.submit("alice", f"{hammer} {local} 20 300 && {hammer} {NFS} 2 10")
        culprit = self.submit("bob", f"{hammer} {NFS} 50 8000 && srun {hammer} {NFS} 50 12000")
        wait_until("both jobs have done their work", lambda: len(os.listdir(self.done)) == 2)

        def check():
            for job, user, writes in (modest, "alice", 310), (culprit, "bob", 20000):
                [row] = rows(f"--by job --job {job}")
                self.assertEqual((row["job"], row["write_sizes"]["1"]), (f"slurm:{job}", writes))
                # The rest of a job's counts are those of slurmstepd, which is root's.
                self.assert_row(rows(f"--by job,user --job {job} -u {user}"),
                                user=user, writes=writes)
            self.assert_row(rows("--by job,mount")[:1], job=f"slurm:{culprit}", mount=str(NFS),
                            fstype="nfs4", shared=1, **expected(100, 20000))
            self.assert_row(rows(f"--job {modest} --mount shared"), **expected(2, 10))
            self.assert_row(rows(f"--mount {local}"), job=f"slurm:{modest}", shared=0,
                            **expected(20, 300))

        def groups():
            return [path for path, _, _ in os.walk(cgroups.ROOT) if "/job_" in path]

        with self.subTest("while they run"):
            self.assertTrue(groups())
            check()
        gate.close()
        wait_until("both jobs have ended", lambda: not groups() and not run("squeue", "-h"))
        with self.subTest("after their cgroups have gone"):
            check()

    def test_cgroup_v2(self):
        self.start_slurm(slurm.delegate_cgroup_v2(self.stack))
        self.check_two_jobs()

    def test_cgroup_v1(self):
        if not cgroups.v1_status("freezer"):
            self.skipTest("this kernel has no cgroup v1 freezer")
        cgroups.mount_v1(self.stack, "freezer")
        self.start_slurm("CgroupPlugin=cgroup/v1\n")
        self.check_two_jobs()


with ExitStack() as stack:
    servers.install(stack)
    servers.serve_nfs(stack)
    MUNGE = slurm.prepare_node(stack)
    NFS = servers.mount_nfs(stack)
    tap.main()
