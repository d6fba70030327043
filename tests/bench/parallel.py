#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What a write costs while every CPU writes in one process. For a guest that counts instructions."""

import os
import subprocess
from pathlib import Path

import monitors
from monitors import BUILD, TOP

THREADS = [count for count in (1, 2, 4, 8) if count <= len(os.sched_getaffinity(0))]


def costs(*monitor: str | Path) -> list[float]:
    return [float(subprocess.check_output([*monitor, BUILD / "parallel", str(count)])) for count in THREADS]


def main() -> None:
    bare = costs()
    with monitors.ixstat():
        monitored = {"loaded": costs(), "under ixstat run": costs(TOP / "ixstat", "run", "-o", "/dev/null")}
    print("Instructions added to a write, when this many CPUs write in one process:\n")
    print(" " * 16 + "".join(f"{count:7}" for count in THREADS))
    for title, row in monitored.items():
        print(f"{title:16}" + "".join(f"{cost - usual:7.0f}" for cost, usual in zip(row, bare)))


if __name__ == "__main__":
    main()
