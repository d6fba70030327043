#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The counts against those that fio and strace report for the same run."""

import json
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

from lib import cgroups, servers, tap
from lib.live import PATIENCE, Case, load, rows
from lib.servers import run, wait_until
from lib.straces import CALLS, counters_from, size_bin


class Fio(Case):
    DEPTHS = {"psync": 1, "libaio": 8, "io_uring": 8}
    SIZES = {"read": 8192, "write": 512}

    def counts_of(self, *jobs):
        counts = {}
        for way, size in self.SIZES.items():
            calls = sum(job[way]["total_ios"] for job in jobs)
            self.assertGreater(calls, 20)
            counts |= {f"{way}s": calls, f"small_{way}s": calls * (size < 4096),
                       f"{way}_bytes": sum(job[way]["io_bytes"] for job in jobs)}
        return counts

    def test_psync_libaio_and_io_uring(self):
        """On tmpfs, and on NFS past the cache, where a request ends long after its call."""
        mounts = servers.tmpfs(self.stack), servers.mount_nfs(self.stack)
        options = ["--rw=randrw", "--size=512k", "--bs={read},{write}".format(**self.SIZES)]
        for direct, mount in enumerate(mounts):
            for engine, depth in self.DEPTHS.items():
                (mount / engine).write_bytes(bytes(512 << 10))
                options += [f"--name={mount}/{engine}", f"--filename={mount}/{engine}",
                            f"--ioengine={engine}", f"--iodepth={depth}", f"--direct={direct}"]
        load("keep_process_secs=3600")  # The quickest job may end long before the slowest.
        jobs = json.loads(run("fio", "--output-format=json", *options))["jobs"]
        self.assertEqual(len(jobs), len(mounts) * len(self.DEPTHS))

        # fio forks a process for each job, in their order.
        _, *workers = rows("-C ^fio$ --sort serial")
        for job, worker in zip(jobs, workers, strict=True):
            with self.subTest(job["jobname"]):
                sizes = {f"{way}_sizes": {size_bin(size): job[way]["total_ios"]}
                         for way, size in self.SIZES.items()}
                self.assert_row([worker], **self.counts_of(job), **sizes)
        for mount in mounts:
            there = [job for job in jobs if Path(job["jobname"]).parent == mount]
            self.assert_row(rows(f"--by mount --mount {mount}"), **self.counts_of(*there))


class Strace(Case):
    SCRIPT = """
        read _
        tar --numeric-owner -C "$0" -cf - user | tar --numeric-owner -xf -
        find user absent -size +1 >found 2>/dev/null
        tail -c 9 found >/dev/null
        sync found
        rm -r user
    """

    def test_tar_find_and_rm(self):
        load()
        group, work = cgroups.create(self.stack, "traced"), servers.directory(self.stack)
        log = work / "trace"
        log.touch()

        # Both begin to count while the shell is in its first read.
        shell = self.enterContext(subprocess.Popen(["sh", "-c", self.SCRIPT, tap.TOP], cwd=work,
                                                   stdin=subprocess.PIPE))
        self.addCleanup(shell.kill)

        def shell_reads():
            return (Path(f"/proc/{shell.pid}/syscall").read_text().startswith("0 0x0 ") and
                    "pipe" in Path(f"/proc/{shell.pid}/wchan").read_text())

        wait_until("the shell reads", shell_reads)
        strace = self.enterContext(subprocess.Popen(
            ["strace", "-q", "-f", "-C", "-y", "-s0", "-U", "name,calls,errors", "-o", log,
             "-p", str(shell.pid)]))
        self.addCleanup(strace.kill)
        wait_until("strace has restarted the read",
                   lambda: "read(" in log.read_text() and shell_reads())
        (group / "cgroup.procs").write_text(str(shell.pid))
        viewer = self.start(f"--json --by syscall -p {shell.pid}")
        self.assertIn("counting", viewer.stderr.readline())
        shell.communicate(b"\n", PATIENCE)
        self.assertEqual((shell.returncode, strace.wait(PATIENCE)), (0, 0))

        trace, summary = re.split(r"(?m)^syscall +calls +errors\n", log.read_text())
        by_name = {name: (int(calls), int(errors or 0))
                   for name, calls, errors in re.findall(r"(?m)^(\w+) +(\d+) *(\d*)$", summary)}
        total, errors = by_name.pop("total")
        self.assertTrue(total > 1000 and errors > 10, summary)
        self.maxDiff = None
        with self.subTest("calls and errors by name"):
            self.assertEqual({row["syscall"]: (row["syscl"], row["errors"])
                              for row in json.loads(viewer.stdout.read())["rows"]}, by_name)
        with self.subTest("counters"):
            self.assert_row([row for row in rows("--by cgroup") if row["path"] == "/traced"],
                            **dict.fromkeys(CALLS, 0) | counters_from(trace))


with ExitStack() as stack:
    servers.install(stack)
    servers.serve_nfs(stack)
    tap.main()
