# SPDX-License-Identifier: GPL-2.0-only
"""Measures what a command uses."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


def worker_times() -> dict[Path, int]:
    """Nanoseconds on a CPU for each of the kernel's unbound workers."""
    times = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if (process / "comm").read_bytes().startswith(b"kworker/u"):
                times[process] = int((process / "schedstat").read_text().split()[0])
    return times


def child_ns(start: Callable[[], int], name: object) -> float:
    """The CPU time of the child whose pid @start returns, and of the workers, which collect for it."""
    before = worker_times()
    _, status, usage = os.wait4(start(), 0)
    if status:
        sys.exit(f"{name} failed")
    workers = sum(ns - before.get(worker, 0) for worker, ns in worker_times().items())
    return (usage.ru_utime + usage.ru_stime) * 1e9 + workers


def cpu_ns(*command: object, **environment: str) -> tuple[float, bytes]:
    """The same for a command. It also returns the output."""
    words = [*map(str, command)]
    with tempfile.TemporaryFile() as output:
        ns = child_ns(lambda: os.posix_spawnp(words[0], words, os.environ | environment,
                                              file_actions=[(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]),
                      " ".join(words))
        output.seek(0)
        return ns, output.read()


class Usage(NamedTuple):
    elapsed: float
    user: float
    system: float
    peak_mib: float
    output: bytes


def with_memory(*command: object) -> Usage:
    """Times are in seconds. It uses time(1), as our own child would inherit our peak memory."""
    with tempfile.NamedTemporaryFile("r") as log:
        result = subprocess.run(["/usr/bin/time", "-o", log.name, "-f", "%e %U %S %M", *map(str, command)],
                                capture_output=True)
        if result.returncode:
            sys.exit(f"{command[0]} failed: {os.fsdecode(result.stderr)}")
        elapsed, user, system, peak_kib = map(float, log.read().split())
    return Usage(elapsed, user, system, peak_kib / 1024, result.stdout)
