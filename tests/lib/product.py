# SPDX-License-Identifier: GPL-2.0-only
"""What the product has, read from its source and never from its help; and how to run it."""

import os
import re
import subprocess

from lib.tap import TOP


def found(pattern, *globs):
    names = {name for glob in globs for path in TOP.glob(glob)
             for name in re.findall(pattern, path.read_text())}
    assert names, f"nothing in {globs} matches {pattern}"
    return names


def options():
    return found(r"""\{ "(--[a-z-]+)", (?:0|'.'),""", "user/**/*.c")


def commands():
    return found(r'\{ "([a-z-]+)", \w+_main', "user/main.c")


def views():
    return found(r'(?:\.name = |\[BY_\w+\] = \{ )"(\w+)"', "user/model/view.c")


def counters():
    return found(r'X\(\w+, (\w+), \d+, "', "include/ixstat.h")


def columns():
    return counters() | found(r'\t(?:LABEL|SUM|COLUMN|SIZES|SLEEP)\("(\w+)"', "user/model/columns.c")


def parameters():
    return found(r"MODULE_PARM_DESC\((\w+)", "kmod/**/*.c")


def release():
    return found(r'IXSTAT_RELEASE\s+"(.+)"', "include/*.h").pop()


def ixstat(*arguments, program="ixstat", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": {"LC_ALL": "C.UTF-8"}, **options}
    return subprocess.run([TOP / program, *arguments], timeout=600, encoding="utf-8", **options)


def make(*arguments):
    """Without the variables of a make that may be running the tests."""
    result = subprocess.run(["make", "-s", *arguments], cwd=TOP, env={"PATH": os.environ["PATH"]},
                            capture_output=True, text=True)
    assert not result.returncode, result.stdout + result.stderr
    return result.stderr
