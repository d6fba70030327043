# SPDX-License-Identifier: GPL-2.0-only
"""Measures what following a program costs the whole machine, for each of its file calls."""

import ctypes
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import monitors
from hot_path import COLLECT_SECS, Meter, busy_ns
from monitors import BUILD, TOP

ROUNDS = 1000
PTRACE_SEIZE = 0x4206
# How many times less than perf record it may add, and hand over.
CHEAPER, SMALLER = 4, 20


@dataclass(frozen=True)
class Workload:
    name: str  # in ops.c
    title: str
    calls: dict[str, int] = field(compare=False)  # of one operation, by their keys in a report
    each: int = 30  # operations in a round


WORKLOADS = [
    Workload("write", "1-byte write", {"writes": 1}),
    Workload("alternate", "2 writes, 2 mounts", {"writes": 2}, 15),
    Workload("random", "random 4 KiB read", {"reads": 1}),
    Workload("scatter", "random offset and size", {"reads": 1}),
    Workload("stat", "stat", {"stats": 1}),
    Workload("miss", "stat that misses", {"misses": 1}),
    Workload("open", "open + close", {"opens": 1, "closes": 1}, 15),
    Workload("create", "new file: open, write, close", {"opens": 1, "writes": 1, "closes": 1}, 10),
]


@dataclass(frozen=True)
class Cost:
    instructions: float
    reader: float  # the part of them in the monitor's own process
    bytes: float


def hold_reader(supervisor: int) -> int:
    """Returns ixstat's reader. Once it is traced, its exit leaves its counts for us to read."""
    for _ in range(60):
        time.sleep(COLLECT_SECS)
        children = Path(f"/proc/{supervisor}/task/{supervisor}/children").read_text().split()
        reader = next((int(pid) for pid in children
                       if Path(f"/proc/{pid}/comm").read_text() == "ixstat-reader\n"), 0)
        if reader:
            break
    if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, reader, None, None):
        raise SystemExit("cannot trace ixstat's reader")
    return reader


class Runner:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.output = Path(tempfile.gettempdir(), "output")

    def ixstat(self, *options: str) -> list[str | Path]:
        return [TOP / "ixstat", "run", "--output", self.output, *options]

    def perf(self) -> list[str | Path]:
        """With room for all, since it cannot run until the operations are done."""
        return ["perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-m", "16M", "-o", self.output,
                "-e", "raw_syscalls:sys_enter,raw_syscalls:sys_exit"]

    def run(self, monitor: list[str | Path], workload: Workload, each: int) -> Cost:
        """The bytes are what perf wrote, or what ixstat read."""
        self.output.unlink(missing_ok=True)
        subprocess.run(["rm", "-rf", self.directory / "new"], check=True)
        time.sleep(COLLECT_SECS)
        start = busy_ns()
        with subprocess.Popen([*monitor, BUILD / "ops"], cwd=self.directory, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            assert process.stdin
            pid = hold_reader(process.pid) if TOP / "ixstat" in monitor else process.pid
            print(workload.name, ROUNDS, each, "traced", file=process.stdin)
            process.stdin.close()
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            own = Path(f"/proc/{pid}/task/{pid}")
            size = int((own / "io").read_text().split()[1])
            reader = int((own / "schedstat").read_text().split()[0])
            if pid != process.pid:
                os.waitpid(pid, 0)
        if process.returncode:
            raise SystemExit(f"{workload.name} failed under {monitor}")
        time.sleep(COLLECT_SECS)
        return Cost(busy_ns() - start, reader,
                    self.output.stat().st_size if "perf" in monitor else size)

    def measure(self, title: str, monitor: list[str | Path]) -> dict[Workload, Cost]:
        print(f"Measuring {title}", flush=True)
        self.run(monitor, WORKLOADS[0], 1)  # to fetch the programs
        costs = {}
        for workload in WORKLOADS:
            short, long = (self.run(monitor, workload, each) for each in (1, 1 + workload.each))
            calls = ROUNDS * workload.each * sum(workload.calls.values())
            costs[workload] = Cost((long.instructions - short.instructions) / calls,
                                   (long.reader - short.reader) / calls,
                                   (long.bytes - short.bytes) / calls)
        return costs

    def check(self, meter: Meter, workload: Workload) -> None:
        """A trace that dropped calls would look cheap. Those of starting up are the parent's."""
        self.run(self.ixstat("--json"), workload, workload.each)
        report = json.loads(self.output.read_text())
        uses = [use for file in report["files"] for use in file["processes"] if use["id"]]
        for key, each in workload.calls.items():
            expected = ROUNDS * workload.each * each
            meter.expect(f"ixstat run, {workload.title}: {key}", sum(use.get(key, 0) for use in uses),
                         expected, expected)


def measure(meter: Meter, directory: Path) -> list[dict[Workload, Cost]]:
    """Bare, under ixstat run, and under perf record."""
    runner = Runner(directory)
    bare = runner.measure("file calls on the bare kernel", [])
    with monitors.ixstat():
        ours = runner.measure("ixstat run", runner.ixstat())
        for workload in WORKLOADS:
            runner.check(meter, workload)
    return [bare, ours, runner.measure("perf record", runner.perf())]
