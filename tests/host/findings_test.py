#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Mistakes in --fail-on and in thresholds, and the manual against the table of rules."""

import re
import tempfile
import unittest

from lib import tap
from lib.product import ixstat

MISTAKES = {
    "check --fail-on small-write": "no finding is called 'small-write'",
    "check --fail-on reopen,": "no finding is called ''",
    "run --fail-on any,all true": "no finding is called 'all'",
    "check soon": "'soon'",
    "check 1 2": "'2' is one argument too many",
}

BAD_SETTINGS = {
    "small-write.count = 5": "'small-write.count' names no finding",
    "reopen.size = 5": "'reopen.size' is no setting",
    "reopen = 5": "'reopen' takes on or off",
    "reopen.count = 1,000": "'reopen.count' takes a whole number",
    "reopen.count = -1": "'reopen.count' takes a whole number",
    "stuck-call.time = long": "'stuck-call.time' takes a time",
    "reopen.rate =": "'reopen.rate' takes a whole number",
    **{f"reopen.share = {share}": "'reopen.share' takes a percentage"
       for share in ("0.5", "0,5%", "101%", "-1%", "nan%", "1e1%", "%", ".%", "5%%")},
}


class Findings(unittest.TestCase):
    def test_a_mistake_is_named(self):
        for arguments, cause in MISTAKES.items():
            with self.subTest(arguments):
                result = ixstat(*arguments.split())
                self.assertEqual(result.returncode, 2)
                self.assertIn(cause, result.stderr)

    def test_a_bad_setting_is_named_with_its_line(self):
        for line, cause in BAD_SETTINGS.items():
            with self.subTest(line), tempfile.NamedTemporaryFile("w") as file:
                print("[findings]", line, sep="\n", file=file, flush=True)
                result = ixstat("check", "--config", file.name)
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{file.name}:2: {cause}", result.stderr)

    def test_the_manual_and_help_have_each_rule_in_order(self):
        rules = re.findall(r'X\(\w+, \w+, "(\S+)", \w+, \w+, (\d+), ([\d.]+),',
                           (tap.TOP / "user/analysis/findings/rules.h").read_text())
        manual = (tap.TOP / "Documentation/reference/findings.md").read_text()
        self.assertEqual(re.findall(r"(?m)^\| `(\S+)` \|.*\| (\d+) \| ([\d.]+)% \|$", manual), rules)
        listed = ixstat("check", "--help").stdout.partition("Findings:\n")[2].splitlines()
        self.assertEqual([line.split()[0] for line in listed], [rule[0] for rule in rules])


tap.main()
