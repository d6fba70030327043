#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Jobs of a real one-node Slurm, one of which hammers NFS."""

import fcntl
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import cgroups  # noqa: E402
import servers  # noqa: E402
import tap  # noqa: E402
from hammer import expected  # noqa: E402
from live import Case, load, rows  # noqa: E402
from servers import run, wait_until  # noqa: E402

USERS = {"alice": 4401, "bob": 4402}
SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={munge}
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldDebug=error
SlurmdDebug=error
MessageTimeout=100
MailProg=/bin/true
ProctrackType=proctrack/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def replace(path, text):
    path.unlink(missing_ok=True)
    path.write_text(text)


def prepare_node(stack):
    """Gives it users, an address and munge, whose socket is returned."""
    accounts = {"root": 0, "nobody": 65534, **USERS}.items()
    replace(Path("/etc/passwd"),
            "".join(f"{name}:x:{id}:{id}::/:/bin/sh\n" for name, id in accounts))
    replace(Path("/etc/hosts"), "127.0.0.1 localhost\n")
    # With AI_ADDRCONFIG, getaddrinfo() does not take 127.0.0.1 as a sign of IPv4.
    run("/run/busybox", "ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    stack.callback(run, "/run/busybox", "ip", "address", "del", "127.0.0.2/8", "dev", "lo")

    home = servers.directory(stack)
    run("mungekey", "--create", "--keyfile", home / "key")
    servers.daemon(stack, "munged", "--foreground", "--force", f"--socket={home}/socket",
                   *(f"--{name}-file={home}/{name}" for name in ("key", "pid", "seed")))
    wait_until("munge listens", (home / "socket").exists)
    return home / "socket"


class Jobs(Case):
    def start_slurm(self, cgroup_conf):
        self.home = servers.directory(self.stack)
        (self.home / "slurm.conf").write_text(SLURM_CONF.format(home=self.home, munge=MUNGE))
        (self.home / "cgroup.conf").write_text(cgroup_conf)
        os.environ["SLURM_CONF"] = str(self.home / "slurm.conf")
        servers.daemon(self.stack, "slurmctld", "-D")
        servers.daemon(self.stack, "slurmd", "-D")
        wait_until("the node is idle", lambda: run("sinfo", "-h", "-o", "%t") == "idle\n")

    def submit(self, user, script):
        """After its script the job makes a file of its id, and waits for the gate."""
        script += f" && : >{self.done}/$SLURM_JOB_ID && flock -s {self.home}/gate true"
        return run("sbatch", "--parsable", "--output=/dev/null", "--wrap", script, cwd="/",
                   user=USERS[user], group=USERS[user], extra_groups=[]).strip()

    def check_two_jobs(self):
        local, self.done = servers.tmpfs(self.stack), servers.tmpfs(self.stack)
        hammer = shutil.copy(tap.TOP / "tests/live/hammer.py", self.home)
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
        cgroups.keep_controllers(self.stack)
        for group in cgroups.ROOT, cgroups.create(self.stack, "system.slice"):
            (group / "cgroup.subtree_control").write_text("+cpuset +cpu +memory")
        self.start_slurm("CgroupPlugin=cgroup/v2\nIgnoreSystemd=yes\n")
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
    MUNGE = prepare_node(stack)
    NFS = servers.mount_nfs(stack)
    tap.main()
