# SPDX-License-Identifier: GPL-2.0-only
"""The records of a trace, as Documentation/trace.md describes them."""

import os
import re
import struct
from pathlib import Path

HEADER = (Path(__file__).resolve().parents[2] / "include/ixstat_trace.h").read_text()
OPS = re.findall(r"\tX\(\w+, (\w+)\)", HEADER)
VARIANTS = {name.lower(): number for number, name
            in enumerate(re.findall(r"\n\tIXSTAT_VARIANT_(\w+),", HEADER))}
MARK, NAME, BEGIN, CALLS, COUNTS, END = range(1, 7)
FILE, DELETED, PATH, TEXT = range(4)
TICK, REPEAT = 32, 31
# The flags of an open that made its file.
CREATED = os.O_CREAT | 1 << 30


def number(value):
    out, value = bytearray(), value % 2**64
    while value > 0x7f:
        out.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def signed(value):
    return number(2 * value if value >= 0 else -2 * value - 1)


def fields(*values):
    return b"".join(number(value) if isinstance(value, int) else
                    number(len(os.fsencode(value))) + os.fsencode(value) for value in values)


def record(kind, body):
    return struct.pack("<BH", kind, len(body)) + body
