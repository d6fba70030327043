#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Where ixstat run says that the time went, against what the program and the kernel say."""

import fcntl
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from lib import servers, tap
from lib.live import IXSTAT, Case, ixstat, load, unload
from lib.pages import page_data
from lib.workloads import waits

STATES = "usr_ns sys_ns lat_ns lck_ns io_ns flt_ns ipc_ns slp_ns".split()


def file_of(report, path):
    found, = (file for file in report["files"] if file["path"] == str(path))
    return found


def make_uncached(path, size):
    with open(path, "wb", buffering=0) as file:
        file.write(bytes(size))
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Traced(Case):
    """The module stays loaded, and one run serves all tests of it."""

    def setUp(self):
        self.stack = self.enterContext(ExitStack())

    def file(self, name):
        return file_of(REPORT, WORK / name)

    def test_the_states_add_up_to_the_lives_of_the_threads(self):
        lives = sum(process["elapsed_ns"] for process in REPORT["processes"])
        self.assertAlmostEqual(sum(REPORT["total"][key] for key in STATES), lives, delta=lives / 50)
        self.assertAlmostEqual(REPORT["threads_ns"], lives, delta=lives / 50)

    def test_the_files_add_up_to_the_total(self):
        for key in "locks", "lookups":
            self.assertEqual(sum(file[key] for file in REPORT["files"]), REPORT["total"][key], key)
        self.assertLess(REPORT["unaccounted"]["io_ns"], REPORT["total"]["io_ns"] / 10)

    def test_a_lock_has_its_wait_and_its_holder(self):
        text = ixstat(f"run --all -f {RECORDING}", check=True).stdout
        for name in "flock", "lockf":
            file, truth = self.file(name), TRUTH[name]
            waiter, = (use for use in file["processes"] if use["pid"] == truth["waiter"])
            self.assertEqual((file["locks"], REPORT["processes"][waiter["holder"]]["pid"]), (3, truth["holder"]))
            self.assertTrue(waits.HOLD_NS / 2 < waiter["flk_ns"] <= truth["waited_ns"], (waiter, truth))
            self.assertRegex(text, rf"/{name}\n +\S+ behind the lock of \S+ {truth['holder']}\n")
        page = page_data(ixstat(f"report -o - {RECORDING}", check=True).stdout)
        self.assertEqual({wait["path"] for wait in page["long_waits"]}, {f"{WORK}/flock", f"{WORK}/lockf"})

    def test_a_mapped_file_has_its_faults(self):
        file = self.file("array")
        self.assertEqual((file["paged_bytes"], file["read_bytes"]), (TRUTH["cached"], 0))
        self.assertGreaterEqual(file["faults"], 32)
        self.assertGreaterEqual(file["time_ns_of"]["faults"], file["flt_ns"])

    def test_only_jumps_of_one_open_file_are_random(self):
        self.assertEqual([self.file(name)["random_reads"] + self.file(name)["random_writes"]
                          for name in ("table", "log", "jumps")], [0, 0, 19])

    def test_a_linked_tmpfile_is_an_output_and_its_source_an_input(self):
        self.assert_row([self.file("published")], state="present", creates=1, write_bytes=200, read_bytes=200)
        self.assertEqual([file["path"] for file in REPORT["files"] if "#" in file["path"]], [])
        self.assertEqual([Path(each["path"]).name for each in REPORT["dependencies"]
                          if Path(each["path"]).parent == WORK], ["array", "source", "table"])
        self.assertNotIn(IXSTAT, [each["path"] for each in REPORT["dependencies"]])

    def test_a_recording_says_the_same(self):
        self.assertEqual(json.loads(ixstat(f"run --json -f {RECORDING}", check=True).stdout), REPORT)

    def attach(self, *command, until):
        process = self.enterContext(subprocess.Popen(command))
        self.addCleanup(process.kill)
        servers.wait_until("the process to be ready", lambda: until(process.pid))
        began = time.monotonic_ns()
        report = json.loads(ixstat(f"run --json --duration 0.3 -p {process.pid}", check=True).stderr)
        self.assert_row(report["processes"], pid=process.pid, comm=command[0])
        self.assertTrue(0.25e9 < report["threads_ns"] < time.monotonic_ns() - began, report["threads_ns"])
        return report

    def test_a_call_that_outlasts_the_trace(self):
        fcntl.flock(self.enterContext(open(WORK / "flock")), fcntl.LOCK_EX)
        report = self.attach("flock", WORK / "flock", "true", until=waits.is_queued)
        file = file_of(report, WORK / "flock")
        self.assert_row([file["in_progress"]], event="lock", unfinished=True, tid=report["pid"])
        self.assertNotIn("holder", file)
        for ns in file["in_progress"]["took_ns"], file["flk_ns"], report["total"]["flk_ns"]:
            self.assertAlmostEqual(ns, report["threads_ns"], delta=report["threads_ns"] / 4)

    def hang(self, prepare, call):
        """Attaches to a process that met the frozen file system in this call. Returns its file."""
        code = f"import mmap, os; fd = os.open('frozen', os.O_RDWR | os.O_CREAT); {prepare}; print(); input(); {call}"
        process = self.stack.enter_context(subprocess.Popen(
            [sys.executable, "-uBSc", code], cwd=WORK, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
        process.stdout.readline()
        servers.run("fsfreeze", "--freeze", WORK)
        self.stack.callback(servers.run, "fsfreeze", "--unfreeze", WORK)
        process.stdin.write(b"\n")
        wchan = Path(f"/proc/{process.pid}/wchan")
        servers.wait_until("the process to hang", lambda: "percpu_rwsem" in wchan.read_text())
        results = []

        def fails():
            results.append(ixstat(f"run --json --duration 0.3 --fail-on stuck-call -p {process.pid}"))
            return results[-1].returncode

        servers.wait_until("the gate to fail", fails)
        report = json.loads(results[-1].stderr[results[-1].stderr.index("{"):].splitlines()[0])
        self.assert_row(report["findings"], code="stuck-call", mount=str(WORK))
        file, = report["files"]
        return file

    def test_a_fault_that_hung_before_the_trace(self):
        file = self.hang("os.ftruncate(fd, 4096); pages = mmap.mmap(fd, 4096)", "pages[0] = 1")
        self.assertEqual(Path(file["path"]).name, "frozen")
        self.assert_row([file["in_progress"]], event="fault", unfinished=True)

    def test_a_close_that_hung_before_the_trace(self):
        if tuple(map(int, os.uname().release.split(".")[:2])) < (6, 6):
            self.skipTest("this kernel deletes the file only after close() has returned")
        file = self.hang("os.unlink('frozen')", "os.close(fd)")
        self.assert_row([file["in_progress"]], event="close", unfinished=True)

    def test_the_wait_for_a_fifo_is_no_time_on_a_file(self):
        os.mkfifo(WORK / "fifo")
        script = ("true <fifo & until grep -qE 'wait_for_partner|fifo_open' /proc/$!/wchan; do :; done; "
                  "sleep 0.3; : >fifo; wait")
        (WORK / "fifo.sh").write_text(script)
        events = [json.loads(line) for line in
                  ixstat("run --json --events -- sh fifo.sh", cwd=WORK, check=True).stderr.splitlines()]
        opens = [event for event in events if event.get("event") == "open" and event["path"].endswith("/fifo")]
        self.assertGreater(max(event.get("ipc_ns", 0) for event in opens), 0.25e9)
        self.assertEqual(file_of(events[-1], WORK / "fifo")["time_ns_of"]["opens"],
                         sum(event["took_ns"] for event in opens))

    def test_a_thread_that_makes_no_call(self):
        ready = WORK / "ready"
        total = self.attach("sh", "-c", f": >{ready}; while :; do :; done", until=lambda _: ready.exists())["total"]
        self.assertGreater(total["usr_ns"] + total["sys_ns"] + total["lat_ns"], 0.25e9)


with ExitStack() as stack:
    load()
    stack.callback(unload)
    WORK = servers.mount_ext4(stack)
    RECORDING = servers.directory(stack) / "waits.ixs"
    for name, size in ("array", 1 << 20), ("table", 1 << 19), ("source", 200):
        make_uncached(WORK / name, size)
    RESULT = ixstat(f"run --json --record {RECORDING} -- {sys.executable} -BS {waits.__file__}", cwd=WORK, check=True)
    TRUTH, REPORT = json.loads(RESULT.stdout), json.loads(RESULT.stderr)
    tap.main()
