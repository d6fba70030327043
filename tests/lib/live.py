# SPDX-License-Identifier: GPL-2.0-only
"""Loads the module and runs the viewer, in a guest."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lib import tap
from lib.waiting import PATIENCE

GUEST = os.environ.get("IXSTAT_GUEST") or sys.exit("this loads modules: run it in a guest")
# Where an ordinary user can reach it.
IXSTAT = shutil.copy(tap.TOP / "ixstat", tempfile.gettempdir())


def load(*parameters: str) -> None:
    subprocess.run(["insmod", f"{tap.TOP}/build/{GUEST}/ixstat.ko", *parameters], check=True)


def unload(name: str = "ixstat") -> None:
    if Path("/sys/module", name).exists():
        # A dump in progress holds the module for a moment.
        subprocess.run(f"until rmmod {name} 2>/dev/null; do :; done", shell=True, check=True,
                       timeout=PATIENCE)


def ixstat(arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([IXSTAT, *arguments.split()], capture_output=True, encoding="utf-8",
                          timeout=PATIENCE, **options)


def rows(arguments: str, **options: Any) -> list[dict[str, Any]]:
    return json.loads(ixstat(f"--json {arguments}", check=True, **options).stdout)["rows"]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.addCleanup(unload)
        self.stack = self.enterContext(ExitStack())

    def assert_row(self, found: list[dict[str, Any]], **expected: object) -> None:
        """There is just one row, and it has these values."""
        self.maxDiff = None
        self.assertEqual([{key: row[key] for key in expected} for row in found], [expected])

    def start(self, arguments: str) -> subprocess.Popen[str]:
        viewer = subprocess.Popen([IXSTAT, *arguments.split()], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, text=True)
        self.enterContext(viewer)
        self.addCleanup(viewer.kill)
        deadline = threading.Timer(PATIENCE, viewer.kill)
        deadline.start()
        self.addCleanup(deadline.cancel)
        return viewer
