#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Compares --leads with a full trace of 64 ranks. For a guest that counts instructions."""

import json
import os
import shutil
import struct
import sys
from contextlib import ExitStack
from pathlib import Path

from lib import live, servers
from lib.groups import members
from lib.jobs import behaviours, trace, worst_error
from lib.reports import Report

RANKS, STEPS = 64, int(os.environ.get("STEPS", 200))
FILE_HEADER, TRACE_FRAME, SINGLE_SEGMENT = 24, 5, 0x20


def trace_bytes(recording: Path) -> int:
    """As the module handed them over. Each frame's zstd header has its size."""
    data, at, total = recording.read_bytes(), FILE_HEADER, 0
    while at < len(data):
        kind, size, flags = struct.unpack_from("<4xI8xI12x4xB", data, at)
        start, width = at + 37 + (not flags & SINGLE_SEGMENT), 1 << (flags >> 6)
        content = int.from_bytes(data[start:start + width], "little") + 256 * (width == 2)
        total += content * (kind == TRACE_FRAME)
        at += 32 + size
    return total


def replay(recording: Path) -> Report:
    scratch = recording.with_name("scratch")
    summary = servers.run(live.IXSTAT, "replay", recording, "--dir", scratch, "--fast", "--json", timeout=None)
    shutil.rmtree(scratch)
    return dict(json.loads(summary))


def main() -> None:
    with ExitStack() as stack:
        top = servers.directory(stack)
        files = top / "full.ixs", top / "led.ixs"
        live.load()
        full = trace(top / "work", ["--record", files[0]], STEPS, RANKS)
        led = trace(top / "work", ["--record", files[1], "--leads"], STEPS, RANKS)
        live.unload()
        sizes, packed = [trace_bytes(file) for file in files], [file.stat().st_size for file in files]
        replays = [replay(file) for file in files]

    grouped = [members(group) for group in led["ranks"]["groups"]] == behaviours(RANKS)
    error, calls = worst_error(full, led)[0], full["total"]["reads"] + full["total"]["writes"]
    print(f"{calls:,} reads and writes, {led['leads']['inferred'] / calls:.1%} of them inferred")
    print(f"groups {'right' if grouped else 'WRONG'}; the worst count of any file is off by {error:.2%}\n")
    print(f"{'':34}{'full':>15}{'--leads':>15}")
    for title, (whole, part) in ("trace", sizes), ("compressed", packed):
        print(f"{title + ', bytes':34}{whole:15,}{part:15,}{whole / part:7.1f}x")
    for title, pair in ("traced run", (full, led)), ("fast replay", replays):
        before, after = (report["elapsed_ns"] for report in pair)
        print(f"{title + ', instructions':34}{before:15,}{after:15,}{after / before - 1:+8.1%}")
    sys.exit(not grouped or error > 0.01 or sizes[0] < 10 * sizes[1] or abs(after / before - 1) > 0.02)


if __name__ == "__main__":
    main()
