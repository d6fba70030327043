#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The epilog under a real Slurm."""

import fcntl
import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

from lib import servers, slurm, tap
from lib.live import IXSTAT, Case, load
from lib.servers import run, wait_until

ALICE, PROJECT = slurm.USERS["alice"], 4500
WASTE = "dd if=/dev/zero of=log bs=1 count=20000 status=none"


class Epilog(Case):
    def finish(self, script, directory):
        """Returns the job's summary's name, once the job has ended well and freed the node."""
        job = slurm.submit("alice", script, directory)
        wait_until("the node is free", lambda: not run("squeue", "-h"))
        self.assertIn("JobState=COMPLETED", run("scontrol", "show", "job", job))
        self.assertEqual(run("sinfo", "-h", "-o", "%t"), "idle\n")
        return f"ixstat-{job}.txt"

    def read(self, file):
        wait_until(f"{file} is written", lambda: file.exists() and file.stat().st_size)
        self.assertEqual(file.stat().st_uid, ALICE)
        return file.read_text()

    def test_jobs(self):
        home, work = servers.directory(self.stack), servers.mount_nfs(self.stack)
        os.chown(home, ALICE, ALICE)
        passwd = Path("/etc/passwd")
        passwd.write_text(passwd.read_text().replace(f"{ALICE}::/:", f"{ALICE}::{home}:"))
        script = Path(shutil.copy(tap.TOP / "packaging/slurm-epilog", servers.directory(self.stack)))
        script.write_text(re.sub("(?m)^ixstat=.*", f"ixstat={IXSTAT}", script.read_text()))
        slurm.start(self.stack, MUNGE, slurm.delegate_cgroup_v2(self.stack), f"Epilog={script}\n")

        with self.subTest("without the module"):
            self.finish("true", home)
        load()

        with self.subTest("on NFS"):
            summary = self.read(work / self.finish(f"{WASTE} && srun {WASTE}", work))
            print("\n".join(f"# {line}" for line in summary.splitlines()))
            self.assertRegex(summary, rf"(?s)\nalice .*{work.name}( +0){{3}}( +40000){{3}} .*\nsmall-writes:")

        with self.subTest("where only a group of the owner's may write"):
            project = servers.directory(self.stack)
            os.chown(project, 0, PROJECT)
            project.chmod(0o775)
            slurm.replace(Path("/etc/group"), f"project:x:{PROJECT}:alice\n")
            self.assertIn("=== Job", self.read(project / self.finish("true", project)))

        with self.subTest("where the owner may not write"):
            closed = servers.directory(self.stack)
            self.assertIn("=== Job", self.read(home / self.finish("true", closed)))
            self.assertEqual(os.listdir(closed), [])

        with self.subTest("the node is free while the epilog is stuck"):
            next_job = int(re.search(r"NEXT_JOB_ID += (\d+)", run("scontrol", "show", "config"))[1])
            file = home / f"ixstat-{next_job}.txt"
            with file.open("w") as held:
                os.chown(file, ALICE, ALICE)
                fcntl.lockf(held, fcntl.LOCK_EX)
                self.assertEqual(self.finish("true", home), file.name)
                wait_until("it waits for the lock", lambda: "->" in Path("/proc/locks").read_text())
            self.assertIn("=== Job", self.read(file))


with ExitStack() as stack:
    servers.install(stack)
    servers.serve_nfs(stack)
    MUNGE = slurm.prepare_node(stack)
    tap.main()
