# SPDX-License-Identifier: GPL-2.0-only
"""Measures what it costs to read the counts of a crowd of idle threads."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from monitors import CROWD, TOP

INTERVALS = 10


@dataclass(frozen=True)
class View:
    command: str
    divisor: int | None = None  # its budget is the peer's cost over this
    lists_threads: bool = True
    streams: bool = False  # takes a count, and only its later intervals are measured

    @property
    def title(self) -> str:
        return self.command + (", later intervals" if self.streams else "")


PEER = View("pidstat -t -u -w -d -h -p ALL")
VIEWS = [
    View("cat /dev/iostat", 40),
    View("ixstat --by task --all", 10),
    View("ixstat --by task --all --wide", 10),
    View("ixstat --by task --all --json"),
    View("ixstat --by job", lists_threads=False),
    View("ixstat --by job,mount", lists_threads=False),
    View("ixstat --by task 1", 1000, streams=True),
    View("ixstat --by task --wide 1", streams=True),
    View("ixstat --by job,mount 1", streams=True),
]

Costs = dict[View, float]


def worker_files() -> list[Path]:
    """The kernel's unbound workers, one of which collects for the reader."""
    pids = subprocess.run(["pgrep", "^kworker/u"], text=True, capture_output=True).stdout
    return [Path("/proc", pid, "schedstat") for pid in pids.split()]


def worker_ns(files: list[Path]) -> int:
    return sum(int(file.read_text().split()[0]) for file in files)


def cpu_ns(command: str, lists_threads: bool = False) -> float:
    workers = worker_files()
    before = worker_ns(workers)
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command.split(), stdout=output,
                                 env={**os.environ, "PATH": f"{TOP}:{os.environ['PATH']}"})
        _, child.returncode, usage = os.wait4(child.pid, 0)
        output.seek(0)
        if child.returncode:
            raise SystemExit(f"{command} failed")
        if lists_threads and output.read().count(b"crowd") < CROWD:
            raise SystemExit(f"{command} left threads out")
    return (usage.ru_utime + usage.ru_stime) * 1e9 + worker_ns(workers) - before


def per_thread(view: View) -> float:
    if not view.streams:
        return cpu_ns(view.command, view.lists_threads) / CROWD
    short, long = (cpu_ns(f"{view.command} {count}") for count in (1, 1 + INTERVALS))
    return (long - short) / INTERVALS / CROWD


def measure(asleep_in: str, views: list[View]) -> Costs:
    print(f"Measuring the readers, with threads asleep in {asleep_in}()", flush=True)
    for command in ("cat /dev/iostat", "ixstat --by job,mount", "pidstat -V"):
        cpu_ns(command)  # to fetch the program
    return {view: per_thread(view) for view in views}
