#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of the real module. tests/host/recording_test.py has the rest."""

import fcntl
import json
import os
import signal
import struct
import subprocess

from lib import servers, tap
from lib.live import IXSTAT, PATIENCE, Case, ixstat, load, rows, unload
from lib.servers import wait_until

EXT4_IOC_SHUTDOWN, WITHOUT_FLUSHING_THE_LOG = 0x8004587d, 2


class Record(Case):
    def setUp(self):
        super().setUp()
        self.work = servers.directory(self.stack)
        self.file = self.work / "f"
        load()

    def small_disk(self, size):
        disk = self.work / "disk"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "none", disk], check=True)
        self.stack.callback(subprocess.run, ["umount", disk])
        return disk

    def await_samples(self):
        for _ in range(2):
            size = self.file.stat().st_size if self.file.exists() else 24
            wait_until("the recording grows",
                       lambda: self.file.exists() and self.file.stat().st_size > size)

    def test_counts_and_names_outlast_the_module_and_a_reload(self):
        disk = self.small_disk("1m")
        recorder = self.start(f"record --syscalls {self.file} 0.2")
        for count in 300, 40:
            self.await_samples()
            subprocess.run(f"dd if=/dev/zero of={disk}/out bs=1 count={count} status=none".split())
            self.await_samples()
            live = [rows(view) for view in ("--by task -C ^dd$", f"--by mount --mount {disk}")]
            if count == 300:
                unload()
                load()
        recorder.send_signal(signal.SIGTERM)
        self.assertEqual(recorder.wait(), 0)
        unload()

        self.assertEqual(rows(f"-f {self.file} --by task -C ^dd$"), live[0])
        self.assertEqual(rows(f"-f {self.file} --by mount --mount {disk}"), live[1])
        self.assert_row(rows(f"-f {self.file} --from +0 --by user,mount --mount {disk}"),
                        user="root", small_writes=340)
        calls = {row["syscall"]: row["syscl"] for row in rows(f"-f {self.file} --by syscall")}
        self.assertGreaterEqual(calls["write"], 340)

    def test_a_crash_of_the_node_loses_one_interval_at_most(self):
        """ext4 can be told to stop dead, and forget all that is not on its disk."""
        disk, image = self.work / "disk", self.work / "image"
        mount = f"mount -o loop,commit=600 {image} {disk}"
        self.file = disk / "f"
        disk.mkdir()
        servers.run("sh", "-c", f"modprobe loop && mkfs.ext4 -q {image} 8M && {mount}")
        self.stack.callback(subprocess.run, ["umount", disk])
        recorder = self.start(f"record {self.file} 1")
        for _ in range(2):
            self.await_samples()
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        before = ixstat(f"-f {self.file} --json 1", check=True).stdout.splitlines()
        with self.file.open() as file:
            fcntl.ioctl(file, EXT4_IOC_SHUTDOWN, struct.pack("I", WITHOUT_FLUSHING_THE_LOG))
        recorder.kill()
        recorder.wait()
        servers.run("sh", "-c", f"umount {disk} && {mount}")
        after = ixstat(f"-f {self.file} --json 1", check=True)
        self.assertGreaterEqual(len(before), 3)
        self.assertIn(after.stdout.splitlines(), (before, before[:-1]))
        self.assertRegex(after.stderr, "^.*cut short.*\n$")

    def test_a_full_disk_stops_the_recording_and_not_the_command(self):
        disk = self.small_disk("16k")
        recorder = ixstat(f"record {disk}/node 0.01")
        self.assertEqual(recorder.returncode, 1)
        self.assertRegex(recorder.stderr, "^.*No space left on device.*\n$")
        played = ixstat(f"-f {disk}/node --json 0.01", check=True)
        self.assertGreater(len(played.stdout.splitlines()), 3)
        self.assertRegex(played.stderr, "^.*cut short.*\n$")

        (disk / "node").unlink()
        script = f"cat /dev/zero >{disk}/hog 2>/dev/null; ls -lR /etc/[a-l]* >/dev/null; exit 7"
        result = subprocess.run([IXSTAT, "run", "--record", disk / "run", "sh", "-c", script],
                                capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, 7)
        self.assertRegex(result.stderr, r"(?s)ixstat: cannot write .*No space.*exited with 7")

    def test_a_run_prints_again_what_it_printed(self):
        (self.work / "job").write_text("dd if=/dev/zero of=log bs=1 count=20000 status=none\n"
                                       "mv log old; cat old absent >/dev/null 2>&1; exit 3\n")
        sleeper = self.enterContext(subprocess.Popen(["sleep", "infinity"]))
        self.addCleanup(sleeper.kill)
        printed = {}
        for name, style, subject, status in (("text", "--all --sizes", "sh job", 3),
                                             ("json", "--json", "sh job", 3),
                                             ("events", "--events", "cat job", 0),
                                             ("attached", "--json", f"--duration 0.1 -p {sleeper.pid}", 0)):
            live = ixstat(f"run --record {name} {style} {subject}", cwd=self.work)
            self.assertEqual(live.returncode, status, live.stderr)
            printed[f"-f {name} {style}"] = live.stderr
        self.assertIn("exists", ixstat("run --record text touch ran", cwd=self.work).stderr)
        self.assertFalse((self.work / "ran").exists())
        unload()
        self.maxDiff = None
        for arguments, live in printed.items():
            again = ixstat(f"run {arguments}", cwd=self.work, check=True)
            self.assertEqual((again.stdout, again.stderr), (live, ""))
        self.assert_row(rows(f"-f {self.work}/json --by command -C dd"), small_writes=20000)
        calls = f"-f {self.work}/json --by command --sort comm -o comm,file_calls,write_sizes"
        self.assertEqual(rows(f"{calls} --from +0"), rows(calls))

    def test_a_killed_run_keeps_its_start(self):
        script = "echo 12345 >log; echo begun; read line"
        viewer = self.enterContext(subprocess.Popen(
            [IXSTAT, "run", "--record", self.file, "sh", "-c", script], cwd=self.work,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        viewer.stdout.readline()
        # The file also grows by notes, which can be ahead of the calls.
        wait_until("the write is in the recording",
                   lambda: f"write {self.work}/log" in ixstat(f"run --events -f {self.file}").stdout)
        viewer.kill()
        viewer.wait()
        report = json.loads(ixstat(f"run --json -f {self.file}", check=True).stdout)
        self.assertEqual((report["exit_code"], report["losses"]["cut_short"]), (None, True))
        self.assert_row([file for file in report["files"] if file["path"] == f"{self.work}/log"],
                        write_bytes=6)


if __name__ == "__main__":
    tap.main()
