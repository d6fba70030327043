# SPDX-License-Identifier: GPL-2.0-only
"""Compares the counts of ixstat run with those that strace, perf and getrusage have of the same run."""

import json
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib import live
from lib.straces import counters_from

FILE_KEYS = ("reads", "writes", "read_bytes", "write_bytes", "small_reads", "small_writes", "opens",
             "stats", "misses", "seeks", "syncs", "readdirs", "changes", "mmaps")
LOG = Path(tempfile.gettempdir(), "tool")
USAGE = Path(tempfile.gettempdir(), "usage")


@dataclass(frozen=True)
class Count:
    tool: str
    key: str
    ours: int
    theirs: int
    slack: int = 0

    @property
    def right(self) -> bool:
        return abs(self.ours - self.theirs) <= self.slack


def processes_under(tool: list[object], command: str, directory: Path) -> list[dict[str, Any]]:
    """The shell has a last command of its own, so that it becomes none of the others."""
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run([live.IXSTAT, "run", "--json", "-o", report.name, *map(str, tool),
                        "sh", "-ec", f"{command}; :"], cwd=directory, check=True)
        return list(json.load(report)["processes"])


def below(processes: list[dict[str, Any]], comm: str) -> Counter[str]:
    """The sums of all that descend from the first process of that name."""
    family = {next(process["id"] for process in processes if process["comm"] == comm)}
    total: Counter[str] = Counter()
    for process in processes:
        if process["parent"] in family:
            family.add(process["id"])
            total.update({key: value for key, value in process.items() if isinstance(value, int)})
    return total


def ask_strace(command: str, directory: Path) -> tuple[list[Count], str]:
    """Returns its log too. The shell is left out, since strace misses what it did before its exec."""
    ours = below(processes_under(["strace", "-qq", "-f", "--seccomp-bpf", "-y", "-s0", "-o", LOG,
                                  "-e", "trace=%file,%desc,msync,sync", "-e", "signal=none"],
                                 command, directory), "sh")
    trace = LOG.read_text(errors="replace")
    theirs = counters_from(re.sub(rf"(?m)^{trace.split(maxsplit=1)[0]} .*", "", trace))
    return [Count("strace", key, ours[key], theirs.get(key, 0)) for key in FILE_KEYS], trace


def ask_perf_and_getrusage(command: str, directory: Path) -> list[Count]:
    processes = processes_under(
        ["perf", "stat", "-x,", "-o", LOG, "-e", "raw_syscalls:sys_exit",
         "time", "-o", USAGE, "-f", "%w %c %R %F %U %S"], command, directory)
    returns, = map(int, re.findall(r"(?m)^(\d+),", LOG.read_text()))
    *counts, user, system = USAGE.read_text().split()
    slept, preempted, minor, major = map(int, counts)
    all_of, timed = below(processes, "perf"), below(processes, "time")
    tasks = timed["threads"]
    # perf counts a child's first return, and starts at an exec. Each tool takes a task's
    # counts at another point of its exit, and time prints hundredths of a second.
    return [Count("perf", "syscl", all_of["syscl"], returns - tasks, 20),
            Count("getrusage", "csw", timed["csw"], slept + preempted, 2 * tasks),
            Count("getrusage", "icsw", timed["icsw"], preempted, tasks),
            Count("getrusage", "minf", timed["minf"], minor),
            Count("getrusage", "mjf", timed["mjf"], major),
            Count("getrusage", "usr_ns + sys_ns", timed["usr_ns"] + timed["sys_ns"],
                  round((float(user) + float(system) + 0.01) * 1e9), 15_000_000)]
