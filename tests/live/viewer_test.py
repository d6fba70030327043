#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The viewer against the real module, as users run it."""

import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import tap  # noqa: E402

GUEST = os.environ.get("IXSTAT_GUEST") or sys.exit("this loads modules: run it in a guest")
# Where an ordinary user can reach it.
IXSTAT = shutil.copy(tap.TOP / "ixstat", tempfile.gettempdir())
USER = 4321


def load(*parameters):
    subprocess.run(["insmod", f"{tap.TOP}/build/{GUEST}/ixstat.ko", *parameters], check=True)


def unload(name="ixstat"):
    if Path("/sys/module", name).exists():
        # A dump in progress holds the module for a moment.
        subprocess.run(f"until rmmod {name} 2>/dev/null; do :; done", shell=True, check=True,
                       timeout=60)


def ixstat(arguments, **options):
    return subprocess.run([IXSTAT, *arguments.split()], capture_output=True, encoding="utf-8",
                          timeout=120, **options)


def rows(arguments, **options):
    return json.loads(ixstat(f"--json {arguments}", check=True, **options).stdout)["rows"]


def in_child(name, work):
    """Runs work in a process of this name, and returns its pid once it has exited."""
    pid = os.fork()
    if not pid:
        try:
            comm = os.open("/proc/self/comm", os.O_WRONLY)
            os.write(comm, name)
            work()
        finally:
            os._exit(0)
    os.waitpid(pid, 0)
    return pid


def write_bytes(count):
    file = os.memfd_create("log")
    for _ in range(count):
        os.write(file, b"x")


class Case(unittest.TestCase):
    def setUp(self):
        self.addCleanup(unload)

    def start(self, arguments):
        viewer = subprocess.Popen([IXSTAT, *arguments.split()], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, text=True)
        self.enterContext(viewer)
        self.addCleanup(viewer.kill)
        deadline = threading.Timer(120, viewer.kill)
        deadline.start()
        self.addCleanup(deadline.cancel)
        return viewer

    def assert_fails(self, result, message):
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, rf"\Aixstat: {message}.*\n\Z")


class Unusable(Case):
    def test_not_loaded(self):
        self.assert_fails(ixstat("1 1"), "module not loaded.*insmod")

    def test_not_permitted(self):
        load("unprivileged=0")
        self.assert_fails(ixstat("", user=USER), "not permitted.*unprivileged=0")

    def test_another_version(self):
        self.addCleanup(unload, "stranger")
        for version, message in (0, "module too old"), (2, "module too new"):
            subprocess.run(["insmod", f"{tap.TOP}/build/tests/live/{GUEST}/stranger.ko",
                            f"version={version}"], check=True)
            self.assert_fails(ixstat(""), message)
            unload("stranger")

    def test_a_full_disk(self):
        load()
        result = subprocess.run(f"{IXSTAT} >/dev/full", shell=True, capture_output=True, text=True)
        self.assert_fails(result, "cannot write: No space")


class Counts(Case):
    def test_totals_are_the_devices(self):
        load()
        pid = in_child(b"writer", lambda: write_bytes(123))
        subprocess.run(["sleep", "0.5"])
        line = re.search(rf"(?m)^process (pid={pid} .*)", Path("/dev/iostat").read_text())[1]
        device = dict(pair.split("=") for pair in line.split(" "))
        [row] = rows(f"-p {pid}")
        self.assertEqual((row["small_writes"], row["write_sizes"]), (123, {"1": 123}))
        for key, value in row.items():
            if isinstance(value, dict):
                row[key] = ",".join(f"{edge}:{count}" for edge, count in value.items())
        self.assertEqual({key: str(value) for key, value in row.items() if value is not None},
                         device)

    def test_short_lives_count_once_under_their_command(self):
        load()
        viewer = self.start("--by command --json 0.3")
        reports = [viewer.stdout.readline()]
        for _ in range(50):
            in_child(b"brief", lambda: write_bytes(100))
        in_child(b"last", lambda: None)
        while '"last"' not in reports[-1]:
            reports.append(viewer.stdout.readline())
            self.assertTrue(reports[-1])
        self.assertEqual(5000, sum(row["small_writes"] for report in reports
                                   for row in json.loads(report)["rows"] if row["comm"] == "brief"))

    def test_a_user_sees_their_own_rows_and_no_io_of_cpus(self):
        load()
        self.assertEqual({row["uid"] for row in rows("--by task --all", user=USER)}, {USER})
        cpu = rows("-P 0", user=USER)[0]
        self.assertGreater(cpu["csw"], 0)
        self.assertEqual((cpu["syscl"], cpu["reads"]), (None, None))

    def test_what_is_not_measured_is_never_zero(self):
        load("syscalls=0")
        self.assertIsNone(rows("--by process")[0]["writes"])
        self.assertRegex(ixstat("-P 0 -o csw,syscl").stdout, r"\n +\d+ +-\n\Z")

    def test_a_full_table_names_its_setting(self):
        load("max_tasks=8")
        result = ixstat("--by task 0.1 3")
        self.assertEqual(result.returncode, 0)
        self.assertEqual(len(re.findall("tasks got no row.*max_tasks", result.stderr)), 1)

    def test_odd_names(self):
        load()
        names = [b"a) R 1 (b", b"x\ny", b'q"\\,', b"=1+1", b"<b>", b"\x1b[2J", "é日".encode()[:-1]]
        pids = ",".join(str(in_child(name, lambda: None)) for name in names)
        arguments = f"-p {pids} --sort pid -o comm"
        self.assertEqual([row["comm"] for row in rows(arguments)],
                         ["a) R 1 (b", "x\ny", 'q"\\,', "=1+1", "<b>", "\x1b[2J", "é\\xe6\\x97"])
        table = csv.DictReader(io.StringIO(ixstat(f"--csv {arguments}").stdout), strict=True)
        self.assertEqual([row["comm"] for row in table],
                         ["a) R 1 (b", "x\\x0ay", 'q"\\,', "'=1+1", "<b>", "\\x1b[2J", "é\\xe6\\x97"])
        self.assertRegex(ixstat(arguments, env={"LC_ALL": "C"}).stdout, r"\A([ -~]+\n){9}\Z")

    def test_a_locale_changes_nothing(self):
        load()
        german = {"LC_ALL": "de_DE.UTF-8", "LOCPATH": f"{tap.TOP}/build/tests/live"}
        self.assertEqual(subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=german), b"1,0")
        report = json.loads(ixstat("--json 0.5 1", env=german).stdout)
        self.assertGreaterEqual(report["interval_ns"], 5e8)
        self.assertRegex(ixstat("--csv -P 0 -o csw 0.1 1", env=german).stdout,
                         r"\Ahost,time,interval_ns,csw\n[^,]+,[-\dT:]+\.\d{3}Z,\d+,\d+\n\Z")


class Streams(Case):
    def setUp(self):
        super().setUp()
        load()

    def test_count_reports_then_an_average(self):
        titles = re.findall(r"(?m)^(\S+)  per second", ixstat("0.1 3").stdout)
        self.assertRegex(" ".join(titles), r"\A(\d\d:\d\d:\d\d ){3}Average:\Z")

    def test_ctrl_c_gives_an_average(self):
        viewer = self.start("0.1")
        viewer.stdout.readline()
        viewer.send_signal(signal.SIGINT)
        self.assertIn("\nAverage:", viewer.stdout.read())
        self.assertEqual(viewer.wait(), 0)

    def test_every_whole_line_parses_after_a_signal(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            viewer = self.start("--by task --all --json 0.01")
            first = viewer.stdout.readline()
            viewer.send_signal(number)
            *lines, rest = (first + viewer.stdout.read()).split("\n")
            self.assertTrue(lines and all(json.loads(line)["rows"] for line in lines))
            if number != signal.SIGKILL:
                self.assertEqual((viewer.wait(), rest), (0, ""))

    def test_a_pipe_gets_each_report_and_may_close(self):
        viewer = self.start("--json -P 0 -o cpu 0.2")
        self.assertEqual(json.loads(viewer.stdout.readline())["rows"], [{"cpu": 0}])
        viewer.stdout.close()
        self.assertEqual((viewer.wait(), viewer.stderr.read()), (0, ""))

    def test_a_reload_is_reported_and_makes_no_spike(self):
        in_child(b"writer", lambda: write_bytes(5000))
        viewer = self.start("--json -o small_writes 0.2")
        viewer.stdout.readline()
        unload()
        self.assertIn("unloaded", viewer.stderr.readline())
        load()
        self.assertIn("reset", viewer.stderr.readline())
        viewer.terminate()
        reports = [json.loads(line) for line in viewer.stdout]
        self.assertTrue(reports)
        self.assertLess(max(row["small_writes"] for each in reports for row in each["rows"]), 100)
        self.assertGreater(min(each["interval_ns"] for each in reports), 5e7)

    def test_a_cpu_leaves_and_returns(self):
        online = Path("/sys/devices/system/cpu/cpu1/online")
        self.addCleanup(online.write_text, "1")
        viewer = self.start("--json -o cpu,csw 0.2")
        viewer.stdout.readline()
        online.write_text("0")
        self.assertEqual(viewer.stderr.readline(), "ixstat: CPU 1 is now offline\n")
        self.assertEqual([row["cpu"] for row in rows("0.1 1")], [0, 2, 3])
        online.write_text("1")
        self.assertEqual(viewer.stderr.readline(), "ixstat: CPU 1 is now online\n")
        viewer.terminate()
        reported = sum(row["csw"] for line in viewer.stdout for row in json.loads(line)["rows"]
                       if row["cpu"] == 1)
        self.assertTrue(0 < reported <= rows("-P 1")[0]["csw"])


class Manual(Case):
    def test_the_demo_names_each_culprit(self):
        shown = subprocess.check_output(["tests/demo/show"], cwd=tap.TOP, text=True, timeout=180)
        leaders = re.findall(r"Average:.*\n.*COMMAND\n.* (\S+)\n", shown)
        self.assertEqual(leaders, ["logger", "herd", "shootdown"])

    def test_the_readmes_awk_line(self):
        load()
        in_child(b"writer", lambda: write_bytes(20000))
        line = re.search(r"(?ms)^awk .*?/dev/iostat", (tap.TOP / "README.md").read_text())[0]
        self.assertRegex(subprocess.check_output(line, shell=True, text=True),
                         r"\Apid=\d+ comm=writer small_writes=20000\n\Z")

    def test_the_kernels_own_client_can_use_the_spec(self):
        sys.path.insert(0, f"{tap.TOP}/build/linux/tools/net/ynl")
        from lib import YnlFamily
        load()
        pid = in_child(b"writer", lambda: write_bytes(7))
        family = YnlFamily(f"{tap.TOP}/Documentation/netlink/ixstat.yaml", schema="")
        self.addCleanup(family.sock.close)
        meta, row = family.dump("row-get", {"kinds": ["process"], "pid": pid})
        self.assertEqual((meta["kind"], meta["version"]), ("meta", 1))
        self.assertEqual((row["comm"], row["small-writes"], row["write-sizes"]), ("writer", 7, [0, 7]))


tap.main()
