#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""
Prints ixstat's costs beside its peers' and its budgets. Runs in a guest where a
nanosecond is an instruction; Documentation/performance.md has the method.
"""

import os
import sys
import tempfile

import monitors
import reading
from hot_path import CALLS, HISTOGRAMS, OPERATIONS, Costs, Meter, Operation
from monitors import CROWD

CHEAPER_THAN_EBPF = 3


class Report:
    def __init__(self) -> None:
        self.missed = 0

    def verdict(self, cost: float, budget: float | None) -> list[str]:
        if budget is None:
            return ["-", ""]
        met = round(cost) <= budget
        self.missed += not met
        return [number(int(budget)), "met" if met else "MISSED"]

    def peers(self, bare: Costs, added: dict[str, Costs]) -> None:
        table("Instructions that each monitor adds to one operation",
              ["", "bare", *added],
              [[op.title, number(bare[op]), *(number(costs[op]) for costs in added.values())]
               for op in OPERATIONS])

    def budgets(self, bare: Costs, ebpf: Costs, alone: Costs, crowded: Costs) -> None:
        rows = []
        for op in OPERATIONS:
            worst = max(alone[op], crowded[op])
            rows.append([op.title, number(alone[op]), number(crowded[op]),
                         ratio(ebpf[op], worst), f"{worst / bare[op]:.1%}",
                         *self.verdict(worst, budget_of(op, bare, ebpf))])
        table(f"ixstat, alone and among {CROWD:,} idle threads. The worse of the two may cost\n"
              "a third of what eBPF adds; for fork + exit, 2% of bare",
              ["", "alone", "crowded", "eBPF/ixstat", "of bare", "budget", ""], rows)

    def without_syscalls(self, added: Costs) -> None:
        table("ixstat with syscalls=0, where a system call must cost nothing",
              ["", "added", "budget", ""],
              [[op.title, number(added[op]), *self.verdict(added[op], None if op.schedules else 0)]
               for op in OPERATIONS])

    def readers(self, costs: dict[reading.View, float]) -> None:
        peer = costs[reading.PEER]
        table(f"Instructions a thread to read {CROWD:,} idle threads",
              ["", "cost", "pidstat/it", "budget", ""],
              [[view.title, number(cost), ratio(peer, cost),
                *self.verdict(cost, peer / view.divisor if view.divisor else None)]
               for view, cost in costs.items()])


def budget_of(op: Operation, bare: Costs, ebpf: Costs) -> float:
    return bare[op] * op.share_of_bare if op.share_of_bare else round(ebpf[op]) / CHEAPER_THAN_EBPF


def number(value: float) -> str:
    return f"{round(value):,}"


def ratio(theirs: float, ours: float) -> str:
    times = round(theirs) / max(round(ours), 1)
    return f"{times:.2f}x" if times < 10 else f"{times:,.0f}x"


def table(title: str, headings: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    print(f"\n{title}:\n")
    for first, *rest in [headings, *rows]:
        cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:]))
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())


def beyond(bare: Costs, costs: Costs) -> Costs:
    return {op: costs[op] - bare[op] for op in costs}


def bench(meter: Meter, report: Report) -> None:
    added = {}
    bare = meter.measure("the bare kernel")
    with monitors.ixstat() as rows:
        added["ixstat"] = beyond(bare, meter.measure("ixstat", rows))
    with monitors.ixstat("syscalls=0") as rows:
        quiet = beyond(bare, meter.measure("ixstat with syscalls=0", rows, CALLS + HISTOGRAMS))
    with monitors.ebpf() as rows:
        added["eBPF"] = beyond(bare, meter.measure("eBPF", rows))
    with monitors.syscount():
        added["syscount"] = beyond(bare, meter.measure("syscount"))
    with monitors.perf_stat():
        added["perf stat"] = beyond(bare, meter.measure("perf stat"))

    with monitors.crowd():
        crowded_bare = meter.measure("the bare kernel in a crowd")
    with monitors.ixstat() as rows, monitors.crowd():
        crowded = beyond(crowded_bare, meter.measure("ixstat in a crowd", rows))
        readers = reading.measure()

    report.peers(bare, added)
    report.budgets(bare, added["eBPF"], added["ixstat"], crowded)
    report.without_syscalls(quiet)
    report.readers(readers)


def main() -> None:
    if "IXSTAT_GUEST" not in os.environ:
        sys.exit("This loads modules, so it runs only in a guest: use make bench.")
    print(f"Counting instructions on Linux {os.uname().release}", flush=True)
    report = Report()
    with monitors.Helper(monitors.BUILD / "ops", cwd=tempfile.gettempdir()) as ops:
        meter = Meter(ops)
        bench(meter, report)

    print()
    for line in meter.wrong:
        print(f"WRONG: {line}")
    print(f"Counts of ixstat and eBPF: {meter.checked - len(meter.wrong)} right, "
          f"{len(meter.wrong)} wrong. Budgets missed: {report.missed}.")
    sys.exit(bool(meter.wrong or report.missed))


if __name__ == "__main__":
    main()
