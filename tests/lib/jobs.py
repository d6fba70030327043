# SPDX-License-Identifier: GPL-2.0-only
"""Traces the parallel job of spmd.c, in full and by its leads."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from lib import live, tap
from lib.reports import Report, counts

SPMD = shutil.copy(tap.TOP / "build/tests/workloads/spmd", tempfile.gettempdir())
MESH_BYTES = 4 << 20


def behaviours(ranks: int) -> list[set[int]]:
    """The largest group first."""
    return [{rank for rank in range(ranks) if rank % 8 in part} for part in (range(4, 8), range(1, 4), [0])]


def prepare(work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    (work / "mesh").write_bytes(bytes(MESH_BYTES))


def trace(work: Path, options: list[object], *arguments: object) -> Report:
    prepare(work)
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run([live.IXSTAT, "run", "--json", "-o", report.name, *map(str, options),
                        SPMD, work, *map(str, arguments)], check=True)
        return dict(json.load(report))


def worst_error(full: Report, led: Report) -> tuple[float, str]:
    """Among all counts of all files, as a share of the full trace's; and which count that is."""
    expected, found = counts(full), counts(led)
    return max((abs(got - true) / max(true, 1), f"{key} of {path}: {got} with leads, {true} in full")
               for path in expected | found for key in {*expected.get(path, ()), *found.get(path, ())}
               for true, got in [(expected.get(path, {}).get(key, 0), found.get(path, {}).get(key, 0))])
