#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What ixstat serve costs beside pidstat, in a guest where a nanosecond is an instruction."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import monitors
import reading
from lib.scraping import Exporter, total
from monitors import TOP

ROUNDS, BUDGET = 4, 50
LIMITS = """[limits]
storm = over 1,000 metadata calls a second on shared for 20 s
dribble = over 5k writes under 512 bytes a second for 1 min
"""


def cost(exporter: Exporter, before: Callable[[], object], measured: Callable[[], object]) -> float:
    """Its own time on a CPU, in the kernel too."""
    def used() -> int:
        return int(Path(f"/proc/{exporter.process.pid}/schedstat").read_text().split()[0])

    costs = []
    for _ in range(1 + ROUNDS):
        time.sleep(0.2)  # or it would answer with the last page
        before()
        start = used()
        measured()
        time.sleep(0.01)
        costs.append(used() - start)
    return sum(costs[1:]) / ROUNDS


def measure(work: Path, jobs: int) -> dict[str, float]:
    groups = [Path(f"/sys/fs/cgroup/slurmstepd.scope/job_{1000 + job}") for job in range(jobs)]
    for group in groups:
        group.mkdir(parents=True, exist_ok=True)
    (work / "limits").write_text(LIMITS)

    with ExitStack() as stack:
        stack.enter_context(monitors.ixstat())
        tenants = stack.enter_context(
            monitors.Helper(TOP / "build/tests/bench/tenants", work / "data", *groups))
        rounds = []

        def run_all() -> None:
            rounds.append(tenants.ask(""))

        def serve(*arguments: object) -> Exporter:
            return Exporter(stack, TOP / "ixstat", "serve", "--listen", "127.0.0.1:0", *arguments)

        run_all()
        figures = {"pidstat": min(reading.cpu_ns(reading.PEER.command) for _ in range(2))}
        plain = serve("--config", "/dev/null")
        figures["a scrape, all threads having run"] = cost(plain, run_all, plain.text)
        figures["a scrape, none having run"] = cost(plain, int, plain.text)
        page = plain.scrape()
        misses = total(page, "ixstat_misses_total", mount=work / "data")
        if misses != jobs * (1 + len(rounds)) or page["ixstat_series_refusals_total"]:
            sys.exit(f"WRONG: the page has {misses} misses")
        sizes = {"series": len(page), "page, KiB": len(plain.text()) / 1024,
                 "private memory, KiB": plain.memory_kib("RssAnon"),
                 "peak resident memory, KiB": plain.memory_kib()}
        plain.process.kill()

        few = serve("--config", "/dev/null", "--job", "slurm:*", "--mount", work / "data")
        figures["a scrape with --mount for one"] = cost(few, run_all, few.text)
        sizes["series with --mount for one"] = len(few.scrape())
        few.process.kill()

        strict = serve("--config", work / "limits")
        strict.text()
        start = time.monotonic()
        spent = cost(strict, int, lambda: [run_all(), time.sleep(1)])
        figures["two limits, each second"] = spent * (1 + ROUNDS) / (time.monotonic() - start - 1)
        sizes["private memory with limits, KiB"] = strict.memory_kib("RssAnon")
    return figures | sizes


def main() -> None:
    with tempfile.TemporaryDirectory() as work, ExitStack() as stack:
        monitors.mount_tmpfs(Path(work, "data"))
        stack.callback(subprocess.run, ["umount", f"{work}/data"], check=True)
        Path(work).chmod(0o755)
        columns = {jobs: measure(Path(work), jobs) for jobs in (1, 20, 200)}
    print(f"{'jobs, of 25 threads each':36}" + "".join(f"{jobs:15}" for jobs in columns))
    for title in columns[1]:
        print(f"{title:36}" + "".join(f"{column[title]:15,.0f}" for column in columns.values()))
    share = columns[200]["pidstat"] / columns[200]["a scrape, all threads having run"]
    print(f"\nWith 200 jobs a scrape costs 1/{share:.0f} of pidstat's report. The budget is 1/{BUDGET}:",
          "met." if share > BUDGET else "MISSED.")


if __name__ == "__main__":
    main()
