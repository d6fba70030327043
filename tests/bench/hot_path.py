# SPDX-License-Identifier: GPL-2.0-only
"""Measures what each operation of ops.c costs, and checks a monitor's counts of it."""

import itertools
import math
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from monitors import Helper, Rows

EACH = 50  # operations in a round
COLLECT_SECS = 2  # by then the module's worker has seen every exit
EXPIRE_SECS = 62  # and by then it has freed the rows: keep_process_secs, and a margin

SCHEDULER = ("csw", "icsw", "xcal", "resched", "wakeups", "migr")
HISTOGRAMS = ("read_sizes", "write_sizes")
ON_MOUNTS = ("reads", "writes", "read_bytes", "write_bytes", "small_reads", "small_writes", "opens",
             "stats", "misses", "seeks", "syncs", "readdirs", "changes", "mmaps", *HISTOGRAMS)
CALLS = ("syscl", "pipe_io", "net_io", "other_io", "futex_wakes", "futex_woken", "herds",
         "herd_woken", *ON_MOUNTS)
SLEEPS = ("lck_ns", "io_ns")
CHECKED = (*SCHEDULER, *CALLS, *SLEEPS)

# A kernel thread may get a turn in the middle of a run. All other counts are exact.
STRAY_SWITCHES = 5


@dataclass(frozen=True)
class Operation:
    name: str  # in ops.c
    title: str
    # What one adds to each counter, to "tasks" and to "HISTOGRAM:LOWER". The rest stay 0.
    counts: dict[str, int] = field(compare=False)
    # The part of that which is on the second file system.
    elsewhere: dict[str, int] = field(compare=False, default_factory=dict)
    rounds: int = 20
    sleeps: str | None = None  # the counter of time that it must raise
    unknown: tuple[str, ...] = ()  # counters that the scheduler decides
    steady: bool = True  # its cost does not depend on the state of the allocators
    deferred: bool = False  # part of its cost comes later, in other tasks
    budget: int | None = None  # in instructions
    share_of_bare: float | None = None  # its only budget

    @property
    def schedules(self) -> bool:
        return any(key in SCHEDULER for key in (*self.counts, *self.unknown))


def write_of(size: int, times: int = 1) -> dict[str, int]:
    """Of a power of two below small_bytes."""
    return {"writes": times, "small_writes": times, "write_bytes": size * times,
            f"write_sizes:{size}": times}


BYTE_READ = {"reads": 1, "small_reads": 1, "read_bytes": 1, "read_sizes:1": 1}
PAGE_READ = {"reads": 1, "read_bytes": 4096, "read_sizes:4096": 1}
WRITE_BUDGET = 170
PATH_BUDGET = 600  # for a call that leaves no descriptor or device

GETPPID = Operation("getppid", "getppid", {"syscl": 1}, budget=100)
OPERATIONS = [
    GETPPID,
    Operation("write", "1-byte write", {"syscl": 1, **write_of(1)}, budget=WRITE_BUDGET),
    Operation("read", "4 KiB read", {"syscl": 1, **PAGE_READ}),
    Operation("writev", "writev", {"syscl": 1, **write_of(64)}),
    Operation("shared", "write, 4 threads", {"syscl": 1, **write_of(1)}),
    Operation("alternate", "2 writes, 2 mounts", {"syscl": 2, **write_of(1, times=2)},
              elsewhere=write_of(1), budget=2 * WRITE_BUDGET * 5 // 4),
    Operation("sendfile", "sendfile", {"syscl": 1, **BYTE_READ, **write_of(1)},
              elsewhere=write_of(1)),
    Operation("aio", "io_submit + reap", {"syscl": 2, **write_of(1)}),
    Operation("uring", "io_uring read", {"syscl": 1, **PAGE_READ}),
    Operation("lseek", "lseek", {"syscl": 1, "seeks": 1}),
    Operation("fstat", "fstat", {"syscl": 1, "stats": 1}),
    Operation("stat", "stat", {"syscl": 1, "stats": 1}, budget=199),
    Operation("open", "open + close", {"syscl": 2, "opens": 1}, budget=249),
    Operation("miss", "stat that misses", {"syscl": 1, "misses": 1}, budget=PATH_BUDGET),
    Operation("mkdir", "mkdir + rmdir", {"syscl": 2, "changes": 2}, budget=2 * PATH_BUDGET,
              steady=False),
    Operation("yield", "2 yields, switches", {"syscl": 2, "csw": 2, "icsw": 2}, budget=488),
    Operation("pipe", "pipe round trip", {"syscl": 4, "pipe_io": 4, "csw": 2, "wakeups": 2},
              budget=968),
    Operation("futex", "futex round trip",
              {"syscl": 4, "futex_wakes": 2, "futex_woken": 2, "csw": 2, "wakeups": 2},
              sleeps="lck_ns"),
    # The calls are clone, wait4, and glibc's set_robust_list in the child.
    Operation("fork", "fork + exit", {"syscl": 3, "tasks": 1}, rounds=160,
              unknown=("csw", "icsw", "wakeups"), steady=False, deferred=True,
              share_of_bare=0.02),
]

Costs = dict[Operation, float]


def busy_ns() -> int:
    """The time that all tasks have run, up to the last switch."""
    lines = Path("/proc/schedstat").read_text().splitlines()
    return next(int(line.split()[7]) for line in lines if line.startswith("cpu0 "))


def add_up(lines: list[str], kind: str, having: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for line in lines:
        if not line.startswith(f"{kind} ") or f" {having} " not in line:
            continue
        if kind == "task":
            total["tasks"] += 1
        for pair in line.split()[1:]:
            key, value = pair.split("=")
            if key in HISTOGRAMS:
                for lower, count in (part.split(":") for part in value.split(",") if part):
                    total[f"{key}:{lower}"] += int(count)
            elif key in CHECKED:
                total[key] += int(value)
    return total


def counter_of(key: str) -> str:
    return key.partition(":")[0]


@dataclass
class Run:
    name: str  # of its tasks
    median_ns: float  # of one operation
    busy_ns: int  # of the whole machine
    rows: list[str]  # afterwards


class Meter:
    """
    Runs each operation twice, for one round and for many more. Starting, ending and
    waiting are the same in both, so the difference is a known number of operations.
    """

    def __init__(self, ops: Helper, devices: list[str], operations: list[Operation]) -> None:
        self.ops = ops
        self.devices = devices  # of two file systems that nothing else uses
        self.operations = operations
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

        lines = rows() if rows else []
        if operation.deferred:
            time.sleep(0.01)  # a switch, so that the reading is not counted
            start = busy_ns()
            time.sleep(EXPIRE_SECS)
            busy += busy_ns() - start
        return Run(name, median, busy, lines)

    def warm_up(self) -> None:
        """Some operations leave the files' pages in a state that changes what others cost."""
        for operation in self.operations:
            self.ops.ask(f"{operation.name} 2 {EACH} {next(self.names)}")

    def expect(self, what: str, count: int, least: int, most: float) -> None:
        self.checked += 1
        if not least <= count <= most:
            self.wrong.append(f"{what} is {count:,}, not {least:,}"
                              + (" or more" if most == math.inf else ""))

    def check_tasks(self, what: str, operation: Operation, short: Run, long: Run,
                    unmeasured: tuple[str, ...]) -> None:
        counts = add_up(long.rows, "task", f"comm={long.name}")
        counts.subtract(add_up(short.rows, "task", f"comm={short.name}"))
        for key in sorted({*CHECKED, *operation.counts, *counts} - {*operation.unknown}):
            expected = operation.counts.get(key, 0) * operation.rounds * EACH
            stray = STRAY_SWITCHES if key in ("csw", "icsw", "wakeups") else 0
            least, most = expected - stray, expected + stray
            if counter_of(key) in unmeasured:
                least = most = 0
            elif key == operation.sleeps:
                least, most = 1, math.inf
            self.expect(f"{what}: {key}", counts[key], least, most)

    def check_mounts(self, what: str, operation: Operation, *snapshots: list[str]) -> None:
        here = Counter(operation.counts) - Counter(operation.elsewhere)
        for device, each in zip(self.devices, (here, operation.elsewhere)):
            before, between, after = (add_up(rows, "mount", f"dev={device}") for rows in snapshots)
            for key in sorted({*ON_MOUNTS, *each, *after}):
                if counter_of(key) in ON_MOUNTS:
                    count = (after[key] - between[key]) - (between[key] - before[key])
                    expected = each.get(key, 0) * operation.rounds * EACH
                    self.expect(f"{what}: {key} on {device}", count, expected, expected)

    def check_cpu(self, what: str, operation: Operation, short: Run, long: Run) -> None:
        """The CPU also counts this program, so there is only a lower bound."""
        before, after = (add_up(run.rows, "cpu", "cpu=0") for run in (short, long))
        for key, each in operation.counts.items():
            if key in CHECKED and not key.endswith("_bytes"):
                self.expect(f"{what}: the CPU's {key}", after[key] - before[key],
                            each * operation.rounds * EACH, math.inf)

    def measure(self, monitor: str, rows: Rows | None = None, unmeasured: tuple[str, ...] = (),
                only: list[Operation] | None = None) -> Costs:
        print(f"Measuring {monitor}", flush=True)
        costs = {}
        before = rows() if rows else []
        for operation in self.operations if only is None else only:
            short = self.run(operation, 1, rows)
            long = self.run(operation, 1 + operation.rounds, rows)
            mean = (long.busy_ns - short.busy_ns) / (operation.rounds * EACH)
            costs[operation] = mean if operation.deferred else long.median_ns
            what = f"{monitor}, {operation.title}"
            if rows:
                self.check_tasks(what, operation, short, long, unmeasured)
            if rows and not unmeasured:
                self.check_mounts(what, operation, before, short.rows, long.rows)
                self.check_cpu(what, operation, short, long)
            before = long.rows
        return costs
