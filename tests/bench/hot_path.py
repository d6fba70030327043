# SPDX-License-Identifier: GPL-2.0-only
"""Measures what each operation of ops.c costs, and checks a monitor's counts of it."""

import itertools
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from monitors import Helper, Rows

EACH = 50  # operations in a round
COLLECT_SECS = 2  # by then the module's worker has seen every exit
EXPIRE_SECS = 62  # and by then it has freed the rows: keep_process_secs, and a margin

SCHEDULER = ("csw", "icsw", "xcal", "resched", "wakeups", "migr")
CALLS = ("syscl", "reads", "writes", "read_bytes", "write_bytes", "small_reads", "small_writes",
         "pipe_io", "net_io", "other_io")
HISTOGRAMS = ("read_sizes", "write_sizes")

# A kernel thread may get a turn in the middle of a run. All other counts are exact.
STRAY_SWITCHES = 5


@dataclass(frozen=True)
class Operation:
    name: str  # in ops.c
    title: str
    # What one adds to each counter, to "tasks" and to "HISTOGRAM:LOWER". The rest stay 0.
    counts: dict[str, int] = field(compare=False)
    rounds: int = 20
    unknown: tuple[str, ...] = ()  # counters that the scheduler decides
    deferred: bool = False  # part of its cost comes later, in other tasks
    share_of_bare: float | None = None  # its budget, if not a third of eBPF's cost

    @property
    def schedules(self) -> bool:
        return any(key in SCHEDULER for key in (*self.counts, *self.unknown))


def small_write(size: int) -> dict[str, int]:
    """Of a power of two."""
    return {"syscl": 1, "writes": 1, "small_writes": 1, "write_bytes": size,
            f"write_sizes:{size}": 1}


OPERATIONS = [
    Operation("getppid", "getppid", {"syscl": 1}),
    Operation("write", "1-byte write", small_write(1)),
    Operation("read", "4 KiB read",
              {"syscl": 1, "reads": 1, "read_bytes": 4096, "read_sizes:4096": 1}),
    Operation("writev", "writev", small_write(64)),
    Operation("shared", "write, 4 threads", small_write(1)),
    Operation("stat", "stat", {"syscl": 1}),
    Operation("open", "open + close", {"syscl": 2}),
    Operation("yield", "2 yields, switches", {"syscl": 2, "csw": 2, "icsw": 2}),
    Operation("pipe", "pipe round trip", {"syscl": 4, "pipe_io": 4, "csw": 2, "wakeups": 2}),
    # The calls are clone, wait4, and glibc's set_robust_list in the child.
    Operation("fork", "fork + exit", {"syscl": 3, "tasks": 1}, rounds=160,
              unknown=("csw", "icsw", "wakeups"), deferred=True, share_of_bare=0.02),
]

Costs = dict[Operation, float]


def busy_ns() -> int:
    """The time that all tasks have run, up to the last switch."""
    lines = Path("/proc/schedstat").read_text().splitlines()
    return next(int(line.split()[7]) for line in lines if line.startswith("cpu0 "))


def add_up(lines: list[str], comm: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for line in lines:
        if not line.startswith("task ") or f" comm={comm} " not in line:
            continue
        total["tasks"] += 1
        for pair in line.split()[1:]:
            key, value = pair.split("=")
            if key in HISTOGRAMS and value:
                for lower, count in (part.split(":") for part in value.split(",")):
                    total[f"{key}:{lower}"] += int(count)
            elif key in SCHEDULER or key in CALLS:
                total[key] += int(value)
    return total


@dataclass
class Run:
    median_ns: float  # of one operation
    busy_ns: int  # of the whole machine
    counts: Counter[str]


class Meter:
    """
    Runs each operation twice, for one round and for many more. Starting, ending and
    waiting are the same in both, so the difference is a known number of operations.
    """

    def __init__(self, ops: Helper) -> None:
        self.ops = ops
        self.names = (f"run{number}" for number in itertools.count())
        self.checked = 0
        self.wrong: list[str] = []

    def run(self, operation: Operation, rounds: int, rows: Rows | None) -> Run:
        name = next(self.names)
        time.sleep(EXPIRE_SECS if operation.deferred else 0.01)
        start = busy_ns()
        median = float(self.ops.ask(f"{operation.name} {rounds} {EACH} {name}"))
        time.sleep(COLLECT_SECS)
        busy = busy_ns() - start

        counts = add_up(rows() if rows else [], name)
        if operation.deferred:
            time.sleep(0.01)  # a switch, so that the reading is not counted
            start = busy_ns()
            time.sleep(EXPIRE_SECS)
            busy += busy_ns() - start
        return Run(median, busy, counts)

    def check(self, monitor: str, operation: Operation, counts: Counter[str],
              unmeasured: tuple[str, ...]) -> None:
        for key in sorted({*SCHEDULER, *CALLS, *operation.counts, *counts}):
            if key in operation.unknown:
                continue
            expected = operation.counts.get(key, 0) * operation.rounds * EACH
            if key.partition(":")[0] in unmeasured:
                expected = 0
            self.checked += 1
            if abs(counts[key] - expected) > (STRAY_SWITCHES if key in ("csw", "icsw") else 0):
                self.wrong.append(
                    f"{monitor}, {operation.title}: {key} is {counts[key]:,}, not {expected:,}")

    def measure(self, monitor: str, rows: Rows | None = None,
                unmeasured: tuple[str, ...] = ()) -> Costs:
        print(f"Measuring {monitor}", flush=True)
        costs = {}
        for operation in OPERATIONS:
            short = self.run(operation, 1, rows)
            long = self.run(operation, 1 + operation.rounds, rows)
            mean = (long.busy_ns - short.busy_ns) / (operation.rounds * EACH)
            costs[operation] = mean if operation.deferred else long.median_ns
            if rows:
                long.counts.subtract(short.counts)
                self.check(monitor, operation, long.counts, unmeasured)
        return costs
