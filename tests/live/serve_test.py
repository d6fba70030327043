#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""ixstat serve and ixstat epilog against the module."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import cgroups  # noqa: E402
import servers  # noqa: E402
import tap  # noqa: E402
from hammer import expected  # noqa: E402
from live import IXSTAT, Case, ixstat, load, unload  # noqa: E402
from serve.scraping import Exporter, total  # noqa: E402
from waiting import eventually  # noqa: E402

OWNER, STRANGER = 4401, 4402


class Job(Case):
    def setUp(self):
        super().setUp()
        self.data = servers.tmpfs(self.stack)
        self.group = cgroups.create(self.stack, "slurmstepd.scope") / "job_7"
        self.group.mkdir()

    def start_in_job(self, *command, uid=OWNER):
        def enter():
            (self.group / "cgroup.procs").write_text("0")
            os.setresgid(uid, uid, uid)
            os.setresuid(uid, uid, uid)

        return subprocess.Popen([*map(str, command)], preexec_fn=enter, cwd="/")

    def write_bytes(self, count, uid=OWNER):
        command = "dd", "if=/dev/zero", f"of={self.data}/{uid}", "bs=1", f"count={count}", "status=none"
        self.assertEqual(self.start_in_job(*command, uid=uid).wait(), 0)


class Serve(Job):
    def test_exact_counts_from_before_the_load_to_after_a_reload(self):
        exporter = Exporter(self.stack, IXSTAT, "serve")
        self.assertIn("http://127.0.0.1:9478/metrics", exporter.process.stderr.readline())
        exporter.port = 9478
        self.assertEqual(exporter.scrape()["ixstat_up"], 0)

        def counted(key):
            return total(exporter.scrape(), f"ixstat_{key}_total", jobid="slurm:7", user=OWNER,
                         mount=self.data)

        load()
        hammer = shutil.copy(tap.TOP / "tests/live/hammer.py", servers.directory(self.stack))
        self.start_in_job(hammer, self.data, 20, 300).wait()
        eventually(lambda: counted("changes") == 40)
        self.assertEqual({key: counted(key) for key in expected(20, 300)}, expected(20, 300))
        unload()
        eventually(lambda: not exporter.scrape()["ixstat_up"])
        load("keep_cgroup_secs=1")
        self.write_bytes(50)
        eventually(lambda: counted("writes") == 350)
        self.group.rmdir()
        eventually(lambda: "job_7" not in Path("/dev/iostat").read_text())
        page = exporter.scrape()
        self.assertEqual(total(page, "ixstat_writes_total", user=OWNER), 350)
        self.assertEqual(total(page, "ixstat_writes_total", jobid="(other)"), 0)
        self.assertEqual(page["ixstat_module_reloads_total"], 1)

    def test_a_breach_names_the_process(self):
        config = self.data / "config"
        config.write_text(f"[limits]\ntiny = over 10 writes under 2 bytes/s on {self.data} for 2 s")
        load()
        exporter = Exporter(self.stack, IXSTAT, "serve", "--listen", "127.0.0.1:0", "--config", config)
        with self.start_in_job("dd", "if=/dev/zero", f"of={self.data}/x", "bs=1") as culprit:
            breach = exporter.process.stdout.readline()
            culprit.kill()
        self.assert_row([json.loads(breach)], event="breach", limit="tiny", job="slurm:7", uid=OWNER,
                        mount=str(self.data), pid=culprit.pid, comm="dd")
        self.assert_row([json.loads(exporter.process.stdout.readline())], event="end", reason="calm")
        self.assertEqual(total(exporter.scrape(), "ixstat_limit_breaches_total", comm="dd"), 1)


class Epilog(Job):
    def setUp(self):
        super().setUp()
        self.work = servers.tmpfs(self.stack)
        self.file = self.work / "ixstat-7.txt"
        load()

    def epilog(self, directory=None, **more):
        return ixstat("epilog", env={
            "SLURM_JOB_ID": "7", "SLURM_JOB_UID": str(OWNER), "SLURM_JOB_GID": str(OWNER),
            "SLURM_JOB_WORK_DIR": str(directory or self.work), **more})

    def test_each_node_adds_the_owners_counts_until_the_file_is_full(self):
        self.assertEqual((self.epilog().returncode, self.file.exists()), (0, False))
        self.write_bytes(20000)
        self.write_bytes(7, uid=0)
        self.write_bytes(70, uid=STRANGER)
        for nodes in 1, 2:
            self.assertEqual(self.epilog().stderr, "")
            self.assertEqual(self.file.read_text().count("=== Job 7 on "), nodes)
        self.assertRegex(self.file.read_text(), rf"(?s){self.data.name}( +0){{3}}( +20000){{3}} .*small-writes")
        status = self.file.stat()
        self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o777), (OWNER, OWNER, 0o600))
        os.truncate(self.file, 32768)
        self.assertEqual((self.epilog().returncode, self.file.stat().st_size), (0, 32768))

    def test_it_tells_of_what_was_not_counted(self):
        unload()
        load("syscalls=0")
        self.write_bytes(20000)
        self.epilog()
        self.assertRegex(self.file.read_text(), r"Note: .*syscalls=0.\nNo findings in what ixstat could see")

    def test_it_writes_only_a_plain_file_of_the_owner_where_the_owner_may(self):
        self.write_bytes(1)
        private, target = self.work / "private", self.work / "target"
        private.mkdir()
        private.chmod(0o770)
        target.touch()
        os.chown(target, OWNER, OWNER)

        def strangers():
            self.file.touch()
            self.file.chmod(0o666)
            os.chown(self.file, STRANGER, STRANGER)

        def pipe():
            os.mkfifo(self.file)
            os.chown(self.file, OWNER, OWNER)

        for plant in lambda: self.file.symlink_to(target), lambda: os.link(target, self.file), strangers, pipe:
            plant()
            result = self.epilog()
            self.assertEqual((result.returncode, self.file.stat().st_size), (1, 0), result.stderr)
            self.file.unlink()
        self.assertIn("Permission denied", self.epilog(private).stderr)
        self.assertIn("no group", self.epilog(private, SLURM_JOB_GID="0").stderr)
        self.assertEqual(os.listdir(private), [])


tap.main()
