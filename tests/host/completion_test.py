#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Completion in bash."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from lib import product, tap
from lib.waiting import PATIENCE

# Stands in for bash-completion's hand-over to another command's completion.
CALL = """. "$0"
_command_offset() { COMPREPLY=("command at $1"); }
compopt() { COMPREPLY=("compopt $*"); }
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
current=${COMP_WORDS[-1]}
_ixstat "$1" "${current#=}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""

LATER_RELEASE = """#!/bin/sh
case $1 in
wrap) printf '%s\\n' 'Usage: ixstat wrap [options] COMMAND...' '' \\
	'  -l, --log FILE   write here' '  -q, --quiet      say less' ;;
*) printf '%s\\n' 'Usage: ixstat [options]' '       ixstat wrap COMMAND...' '' ;;
esac
"""


def complete(line, program=tap.TOP / "ixstat"):
    """What Tab offers at the end of these arguments."""
    words = re.sub("=(?=.)", "= ", line).replace("=", " =").split(" ")
    result = subprocess.run(["bash", "-c", CALL, tap.TOP / "packaging/completion.bash", program,
                             *words], capture_output=True, text=True, timeout=PATIENCE)
    assert not result.stderr, result.stderr
    return set(result.stdout.splitlines()) - {""}


class Completion(unittest.TestCase):
    def test_commands(self):
        self.assertEqual(complete(""), product.commands())
        self.assertEqual(complete("1 t"), set())

    def test_every_option(self):
        offered = complete("-").union(*(complete(f"{name} -") for name in product.commands()))
        self.assertEqual(offered, product.options())
        self.assertEqual(complete("top --wi"), {"--wide"})

    def test_views(self):
        for line in "--by ", "--by=", "top --by ":
            self.assertEqual(complete(line), product.views(), line)
        self.assertEqual(complete("--by=ta"), {"task"})
        self.assertEqual(complete("--by job,mo"), {"job,mount"})

    def test_columns(self):
        for option in "-o", "--columns", "--sort":
            self.assertEqual(complete(f"{option} "), product.columns())
        self.assertEqual(complete("-o pid,small_w"), {"pid,small_writes"})

    def test_what_the_machine_has(self):
        self.assertIn("root", complete("-u ro"))
        self.assertIn(str(os.getpid()), complete("-p "))
        self.assertLessEqual({"shared", "/proc", "proc"}, complete("--mount "))
        self.assertEqual(complete("--config "), {"compopt -o default"})
        self.assertEqual(complete("record --force ni"), {"compopt -o default"})
        self.assertEqual(complete("--top "), set())

    def test_a_new_command_needs_only_its_help(self):
        with tempfile.TemporaryDirectory() as directory:
            program = Path(directory, "ixstat")
            program.write_text(LATER_RELEASE)
            program.chmod(0o755)
            for line, offers in {
                "w": {"wrap"},
                "wrap --": {"--log", "--quiet"},
                "wrap -l ": {"compopt -o default"},
                "wrap --log=": {"compopt -o default"},
                "wrap -q ma": {"command at 3"},
                "wrap -l out make -": {"command at 4"},
                "wrap --log=out -- ": {"command at 6"},
            }.items():
                self.assertEqual(complete(line, program), offers, line)

    def test_no_program_no_noise(self):
        self.assertEqual(complete("--", "/no/such/ixstat"), set())


tap.main()
