#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""No gate passes over a gap that could hide its finding, and no report is silent about one."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from lib import tap
from lib.fake.recording import Run, record_node
from lib.pages import page_data
from lib.product import ixstat

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
HIDDEN, STOPPED = 1, 2
WHOLE = Run().save("whole.ixs")


def lose_writes(run, count=2000):
    for i in range(count):
        run.main.call("write", "/log", 1, i, lost=True)


class Gates(unittest.TestCase):
    def assert_gates(self, path, codes, status, said=""):
        for command in ["run", "-f"], ["check", "-f"], ["diff", WHOLE]:
            with self.subTest(command[0], codes=codes, said=said):
                result = ixstat(*command, path, "--fail-on", codes)
                self.assertEqual(result.returncode, status, result.stderr)
                if status == 1:
                    self.assertRegex(result.stderr, f"(?s)cannot rule out.*{said}")

    def test_whole_evidence_passes(self):
        self.assert_gates(WHOLE, "any", 0)
        self.assertIn("\nNo findings.\n", ixstat("run", "-f", WHOLE).stdout)

    def test_each_gap_of_a_run(self):
        gaps = {
            "cut short": lambda run: True,
            "2000 calls lost": lose_writes,
            "1 thread not counted": lambda run: setattr(run, "missed", 1),
            "1 process hidden": lambda run: run.main.fork("sealed").end(HIDDEN),
            "1 process left running": lambda run: run.main.fork("daemon").end(STOPPED),
            "5 requests to io_uring": lambda run: run.main.counts.update(unmeasured=5),
        }
        for said, spoil in gaps.items():
            run = Run()
            path = run.save("gap.ixs", cut=spoil(run))
            self.assert_gates(path, "any", 1, said)
            self.assert_gates(path, "small-writes", 1, said)
            for command in "run", "check":
                result = ixstat(command, "-f", path)
                self.assertEqual(result.returncode, 0)
                self.assertIn("No findings in what ixstat could see", result.stdout)
                report = json.loads(ixstat(command, "--json", "-f", path).stdout)
                self.assertIn(said, report["gaps"][0])
                self.assertIn("small-writes", report["undecided"])
            ixstat("report", "--force", "-o", "gap.html", path)
            self.assertTrue(page_data(Path("gap.html").read_text())["has_gaps"])
            self.assertEqual(ixstat("diff", "--fail-over", "5%", path, path).returncode, int("lost" not in said))

    def test_totals_decide_where_they_can(self):
        run = Run()
        lose_writes(run)
        self.assert_gates(run.save("lost.ixs"), "small-reads,reopen,path-trawl,syscall-tax", 0)
        run = Run()
        lose_writes(run, 999)
        self.assert_gates(run.save("few.ixs"), "small-writes", 0)

    def test_a_finding_that_was_seen_wins(self):
        run = Run()
        run.main.write_file("/seen", 2000, 1)
        lose_writes(run)
        self.assert_gates(run.save("both.ixs"), "small-writes", 121)

    def test_diff_cannot_call_new_what_the_first_may_have_had(self):
        before, after = Run(), Run()
        lose_writes(before)
        after.main.write_file("/log", 2000, 1)
        self.assertEqual(ixstat("diff", "--fail-on", "any", before.save("a"), after.save("b")).returncode, 1)

    def test_each_gap_of_a_node(self):
        Path("lax").write_text("[findings]\nsmall-reads.count = 1\nsmall-reads.share = 100%\n")
        whole = record_node("node.ixs", 4)
        Path("cut.ixs").write_bytes(Path(whole).read_bytes()[:-50])
        gate = "--config", "lax", "--fail-on", "small-reads"
        self.assertEqual(ixstat("check", *gate, "-f", whole).returncode, 0)
        for said, path in (("cut short", "cut.ixs"), ("io_uring", record_node("uring.ixs", 4, BLIND="uring")),
                           ("syscalls=0", record_node("quiet.ixs", 4, BLIND="syscalls"))):
            for command in ["check", *gate, "-f", path], ["diff", *gate, whole, path]:
                result = ixstat(*command)
                self.assertEqual(result.returncode, 1, (command, result.stderr))
                self.assertRegex(result.stderr, f"(?s)cannot rule out small-reads.*{said}")
        for said, arguments in ("of job absent", ["--job", "absent", *gate]), ("ixstat run", ["--fail-on", "reread"]):
            result = ixstat("check", "-f", whole, *arguments)
            self.assertEqual(result.returncode, 1)
            self.assertIn(said, result.stderr)


tap.main()
