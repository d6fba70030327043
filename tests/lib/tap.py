# SPDX-License-Identifier: GPL-2.0-only
"""Runs a file's unittest cases and prints TAP."""

import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def main() -> None:
    """Arguments, if any, are parts of the names of the tests to run."""
    found = cases(unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"]))
    tests = [test for test in found if any(part in test.id() for part in sys.argv[1:] or [""])]
    print(f"TAP version 13\n1..{len(tests)}", flush=True)
    passed = True
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for where, trace in result.errors + result.failures:
            print("\n".join(f"# {line}" for line in [str(where), *trace.splitlines()]))
        verdict = "ok" if result.wasSuccessful() else "not ok"
        skip = "".join(f" # SKIP {reason}" for _, reason in result.skipped[:1])
        print(f"{verdict} {number} {test.id().removeprefix('__main__.')}{skip}", flush=True)
        passed &= result.wasSuccessful()
    sys.exit(not passed)
