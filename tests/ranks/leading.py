#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Compares --leads with a full trace of 64 ranks. For a guest that counts instructions."""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent.parent / part) for part in ("", "live")]
import live  # noqa: E402
import servers  # noqa: E402
from ranks.groups import members  # noqa: E402
from ranks.jobs import behaviours, trace, worst_error  # noqa: E402
from replay.reports import Report  # noqa: E402

RANKS, STEPS = 64, int(os.environ.get("STEPS", 200))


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
        sizes, replays = [file.stat().st_size for file in files], [replay(file) for file in files]

    grouped = [members(group) for group in led["ranks"]["groups"]] == behaviours(RANKS)
    error, calls = worst_error(full, led), full["total"]["reads"] + full["total"]["writes"]
    print(f"{calls:,} reads and writes, {led['leads']['inferred'] / calls:.1%} of them inferred")
    print(f"groups {'right' if grouped else 'WRONG'}; the worst count of any file is off by {error:.2%}\n")
    print(f"{'':34}{'full':>15}{'--leads':>15}")
    print(f"{'recording, bytes':34}{sizes[0]:15,}{sizes[1]:15,}{sizes[0] / sizes[1]:7.1f}x")
    shifts = []
    for title, key, pair in (("traced run", "elapsed_ns", (full, led)), ("replay", "elapsed_ns", replays),
                             ("replay's calls", "time_ns", replays)):
        shifts.append(pair[1][key] / pair[0][key] - 1)
        print(f"{title + ', instructions':34}{pair[0][key]:15,}{pair[1][key]:15,}{shifts[-1]:+8.1%}")
    sys.exit(not grouped or error > 0.01 or sizes[0] < 10 * sizes[1] or abs(shifts[1]) > 0.02)


if __name__ == "__main__":
    main()
