#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The man pages render cleanly, and say all that the product has."""

import functools
import re
import subprocess
import unittest

from lib import product, tap


@functools.cache
def page(section):
    product.make("man")
    return tap.TOP / f"build/ixstat.{section}"


@functools.cache
def text(section):
    output = subprocess.check_output(["mandoc", "-Tutf8", "-Owidth=200", page(section)], text=True)
    return re.sub(".\b", "", output)


def part(section, heading):
    return re.search(rf"(?ms)^{heading}\n(.*?)^\S", text(section))[1]


def terms(section, heading=".*"):
    """The words that head a definition there."""
    bodies = re.findall(rf"(?m)^\.SH {heading}\n((?:(?!\.SH).*\n)*)", page(section).read_text())
    lines = re.findall(r"(?m)^\.TP.*\n(.*)\n[^.]", "".join(bodies))
    return set(re.split(r"[ ,]+", re.sub(r"\\f.|\\", "", " ".join(lines))))


class Man(unittest.TestCase):
    def test_no_formatter_warns(self):
        for section in 1, 4:
            for formatter in "mandoc -Tlint -Wwarning", "groff -Kutf8 -man -Tutf8 -ww -z":
                result = subprocess.run([*formatter.split(), page(section)], capture_output=True)
                self.assertEqual((result.returncode, result.stdout + result.stderr), (0, b""))

    def test_no_markup_shows(self):
        for section in 1, 4:
            self.assertNotRegex(text(section), r"\*\*|`|\]\(|\|--|(?m:^ *! )|\\f[BIRC]")

    def test_name_and_release(self):
        for section in 1, 4:
            self.assertRegex(part(section, "NAME"), r"^ +ixstat(, \w+)? - \w")
            self.assertIn(f"ixstat {product.release()} ", text(section).splitlines()[-1])

    def test_every_option_is_defined(self):
        self.assertEqual(product.options() - terms(1, "(?:DESCRIPTION|IXSTAT .*)"), set())

    def test_every_command_has_a_synopsis_and_a_section(self):
        for command in product.commands():
            self.assertIn(f"ixstat {command} ", part(1, "SYNOPSIS"))
            self.assertTrue(part(1, f"IXSTAT {command.upper()}").strip(), command)

    def test_every_view_is_defined(self):
        self.assertEqual(product.views() - terms(1, "VIEWS AND FORMATS"), set())

    def test_every_column_is_defined(self):
        self.assertEqual(product.columns() - terms(1, "COLUMNS"), set())

    def test_every_counter_and_parameter_is_defined(self):
        self.assertEqual(product.counters() - terms(4, "COUNTERS"), set())
        self.assertEqual(product.parameters() - terms(4, "DESCRIPTION"), set())

    def test_overhead_is_what_was_measured(self):
        measured = (tap.TOP / "Documentation/reference/performance.md").read_text()
        for section, row in (1, "getppid"), (1, "cat /dev/iostat"), (4, r"fork \+ exit"):
            shown = re.search(rf"{row} +\d.*", part(section, "OVERHEAD"))[0]
            self.assertIn(f"\n{shown} ", measured)


tap.main()
