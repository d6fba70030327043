#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0-only
"""hammer.py DIRECTORY ROUNDS WRITES: makes a known number of calls there.

A round is one open, stat, failed look-up, mkdir and unlink. The writes are of one byte.
"""

import os
import sys


def expected(rounds: int, writes: int) -> dict[str, object]:
    return {"opens": rounds, "stats": rounds, "misses": rounds, "changes": 2 * rounds,
            "writes": writes, "small_writes": writes, "write_bytes": writes,
            "reads": 0, "seeks": 0, "syncs": 0, "readdirs": 0, "mmaps": 0}


def hammer(directory: str, rounds: int, writes: int) -> None:
    stem = f"{directory}/{os.urandom(4).hex()}"
    for number in range(rounds):
        name = f"{stem}-{number}"
        os.mkdir(f"{name}.d")
        file = os.open(name, os.O_WRONLY | os.O_CREAT)
        for _ in range(0 if number else writes):
            os.write(file, b"x")
        os.close(file)
        os.stat(name)
        assert not os.access(f"{name}.missing", os.F_OK)
        os.unlink(name)


if __name__ == "__main__":
    hammer(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
