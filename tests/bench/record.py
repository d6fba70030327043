#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""
In a guest where a nanosecond is an instruction: what a sample costs, beside atop's.
Anywhere else: how long a day's recording takes to open.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import monitors
from monitors import TOP
from usage import cpu_ns, with_memory

BUILD = TOP / "build/tests/fake/node"
WORKLOAD = monitors.SLEEPERS, "1000", "busy"
# A whole round from one key sample to the next.
SAMPLES, ATOP_SAMPLES = 60, 4


def per_sample(command: list[object], file: Path, samples: int) -> tuple[float, float]:
    """The first run fetches the program. Process accounting would cost atop more."""
    runs = []
    for count in 2, 2, 2 + samples:
        file.unlink(missing_ok=True)
        runs.append((cpu_ns(*command, file, 1, count, ATOPACCT="")[0], file.stat().st_size))
    return (runs[2][0] - runs[1][0]) / samples, (runs[2][1] - runs[1][1]) / samples


def check_recorded(file: Path) -> None:
    report = json.loads(cpu_ns(TOP / "ixstat", "-f", file, "--by", "task", "--json", "-C", "sleepers",
                               "-o", "writes,lck_ns", "--from", "-1", 1)[1])
    busy = sum(row["writes"] > 0 for row in report["rows"])
    if (len(report["rows"]), busy) != (1000, 100):
        sys.exit(f"WRONG: the last sample has {len(report['rows'])} threads, {busy} of them busy")


def compare(work: Path) -> None:
    disk, ours = work / "disk", [TOP / "ixstat", "record"]
    disk.mkdir()
    subprocess.run(f"modprobe brd rd_nr=1 rd_size=65536 && mkfs.ext4 -q /dev/ram0 && "
                   f"mount /dev/ram0 {disk}", shell=True, check=True)
    with monitors.ixstat(), monitors.Helper(*WORKLOAD) as workload:
        workload.hear()
        peer = per_sample(["atop", "-w"], disk / "atop", ATOP_SAMPLES)
        costs = {"ixstat record": per_sample(ours, disk / "calm", SAMPLES)}
        check_recorded(disk / "calm")
    # As by default, rows are kept for over two intervals, so none can expire unread.
    with monitors.ixstat("keep_process_secs=3"), monitors.Helper(*WORKLOAD) as workload:
        workload.hear()
        with subprocess.Popen(["sh", "-c", "while sleep 0.5; do :; done"]) as churn:
            time.sleep(4)  # until a row expires in every interval
            costs["with an exit each interval"] = per_sample(ours, disk / "churn", SAMPLES)
            churn.kill()
        check_recorded(disk / "churn")
    subprocess.run(["umount", disk], check=True)

    print("A sample of 1,000 threads, a tenth of them busy, each second, to ext4:\n")
    print(f"{'':28}{'instructions':>13}{'share':>8}{'bytes':>9}{'share':>8}")
    print(f"{'atop -w':28}{peer[0]:13,.0f}{'':8}{peer[1]:9,.0f}")
    for title, (instructions, size) in costs.items():
        met = instructions <= peer[0] / 10 and size <= peer[1] / 2
        print(f"{title:28}{instructions:13,.0f}{instructions / peer[0]:8.1%}{size:9,.0f}"
              f"{size / peer[1]:8.1%}  {'met' if met else 'MISSED'}")


def open_at_minutes(file: Path, minutes: int) -> None:
    cpu_ns(BUILD / "ixstat", "record", file, 1, minutes * 60, THREADS="1000", CALM="1")
    slowest, largest = 0.0, 0.0
    with file.open() as handle:
        os.fsync(handle)
        for minute in range(0, minutes, minutes // 40 + 1):
            os.posix_fadvise(handle.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            began = time.monotonic()
            # The last sample before a key is the furthest from one.
            used = with_memory(TOP / "ixstat", "-f", file, "--by", "task", "--json",
                               "--from", f"+{minute * 60 + 59}", 1, 1)
            slowest = max(slowest, time.monotonic() - began)
            largest = max(largest, used.peak_mib)
            if len(json.loads(used.output)["rows"]) != 1000:
                sys.exit(f"WRONG: minute {minute} lacks threads")
    print(f"{minutes:8,}{file.stat().st_size / 1e6:10.1f}{slowest * 1e3:12.0f}{largest:10.1f}"
          f"  {'met' if slowest < 1 else 'MISSED'}")


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        if "IXSTAT_GUEST" in os.environ:
            return compare(Path(work))
        print("\nPrinting one interval of such a recording, at the worst of up to 40 minutes:\n")
        print(f"{'minutes':>8}{'file, MB':>10}{'time, ms':>12}{'peak, MiB':>10}", flush=True)
        for minutes in 10, 1440:
            open_at_minutes(Path(work, f"{minutes}.ixs"), minutes)


if __name__ == "__main__":
    main()
