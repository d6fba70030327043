# SPDX-License-Identifier: GPL-2.0-only
"""Measures what it costs to read the counts of a crowd of idle threads."""

import os
import subprocess
import tempfile
from dataclasses import dataclass

from monitors import CROWD, TOP

INTERVALS = 20


@dataclass(frozen=True)
class View:
    title: str
    command: str
    divisor: int | None = None  # its budget is the peer's cost over this
    streams: bool = False  # takes a count, and only its later intervals are measured


PEER = View("pidstat -t -u -w -d -h -p ALL", "pidstat -t -u -w -d -h -p ALL")
VIEWS = [
    View("ixstat --by task --all", "./ixstat --by task --all", 10),
    View("cat /dev/iostat", "cat /dev/iostat", 40),
    View("ixstat --by task 1, a later interval", "./ixstat --by task 1", 1000, streams=True),
    View("ixstat --by task --all --json", "./ixstat --by task --all --json"),
]


def cpu_ns(command: str, lists_crowd: bool) -> float:
    """The least of two runs, since the first may have to fetch the program."""
    times = []
    for _ in range(2):
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(command.split(), cwd=TOP, stdout=output)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            output.seek(0)
            if child.returncode:
                raise SystemExit(f"{command} failed")
            if lists_crowd and output.read().count(b"crowd") < CROWD:
                raise SystemExit(f"{command} left threads out")
        times.append((usage.ru_utime + usage.ru_stime) * 1e9)
    return min(times)


def per_thread(view: View) -> float:
    if not view.streams:
        return cpu_ns(view.command, lists_crowd=True) / CROWD
    short, long = (cpu_ns(f"{view.command} {count}", lists_crowd=False)
                   for count in (1, 1 + INTERVALS))
    return (long - short) / INTERVALS / CROWD


def measure() -> dict[View, float]:
    print("Measuring the readers", flush=True)
    return {view: per_thread(view) for view in (PEER, *VIEWS)}
