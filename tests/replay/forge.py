# SPDX-License-Identifier: GPL-2.0-only
"""Made-up recordings, written as Documentation/trace.md describes the stream."""

import os
import re
import stat
import subprocess

import tap

HEADER = (tap.TOP / "include/ixstat_trace.h").read_text()
OPS = re.findall(r"\tX\(\w+, (\w+)\)", HEADER)
VARIANTS = {name.lower(): number for number, name
            in enumerate(re.findall(r"\n\tIXSTAT_VARIANT_(\w+),", HEADER))}
MARK, NAME, BEGIN, CALLS, COUNTS, END = range(1, 7)
FILE, DELETED, PATH, TEXT = range(4)
CREATED = os.O_CREAT | 1 << 30
TICKS_A_SECOND = 10**9 // 32
REPEAT = 31


def encode(*fields):
    out = bytearray()
    for field in fields:
        text = os.fsencode(field) if isinstance(field, str) else b""
        number = len(text) if isinstance(field, str) else field % 2**64
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out += bytes([number]) + text
    return bytes(out)


class Trace:
    """Its first thread is number 1. A name is a number, or a text that stands for a path."""

    def __init__(self):
        self.records, self.names, self.pids, self.living, self.time = [], {}, {}, set(), 1
        self.record(MARK, encode(0, 10**9, 0, 0, 0, 0))
        self.begin(0)

    def record(self, kind, body):
        self.records.append(bytes([kind]) + len(body).to_bytes(2, "little") + body)

    def tick(self, ticks=4):
        self.time += ticks
        return self.time

    def name(self, text, kind=PATH, inode=0, mode=0, size=0):
        key = kind, 1, inode, 0, mode, size, "ext4", text
        if key not in self.names:
            self.names[key] = len(self.names) + 1
            self.record(NAME, encode(self.names[key], *key))
        return self.names[key]

    def file(self, path, inode, size=0, mode=stat.S_IFREG, kind=FILE):
        return self.name(path, kind, inode, mode, size)

    def begin(self, creator=1, as_thread=False):
        thread = len(self.pids) + 1
        self.pids[thread] = self.pids[creator] if as_thread else 100 + thread
        self.living.add(thread)
        self.record(BEGIN, encode(thread, self.tick(), creator, self.pids[thread], 100 + thread,
                                  self.pids.get(creator, 1), f"task{thread}"))
        return thread

    def end(self, thread):
        self.living.remove(thread)
        self.record(END, encode(thread, self.tick(), 0, 0, ""))

    def encode_call(self, op, name, argument=0, result=0, other=0):
        name, other = (self.name(each) if isinstance(each, str) else each for each in (name, other))
        blocks = argument // 4096 * 2 + 1 if argument % 4096 == 0 else 0
        return bytes([OPS.index(op) | 0xe0]) + encode(
            2 * name + 1, other, blocks or 2 * argument, 2 * abs(result) - (result < 0), 0, 1)

    def call(self, *fields, by=1, **more):
        self.fold([self.encode_call(*fields, **more)], 0, by)

    def fold(self, calls, more, by=1):
        """Encoded calls, and so many more that go on in the same way."""
        repeat = bytes([REPEAT]) + encode(more, 2, 1, 1, 1, 1) if more else b""
        self.record(CALLS, encode(by, self.tick()) + b"".join(calls) + repeat)
        self.tick(len(calls) + 2)

    def open(self, path, inode, flags=os.O_RDWR, fd=3, by=1, **file):
        name = self.file(path, inode, **file)
        self.call("open", path, flags, fd, name, by=by)
        return name

    def save(self, path):
        for thread in sorted(self.living, reverse=True):
            self.end(thread)
        ending = encode(self.tick(), 10**9, 0, 0, 0, 0)
        data = b"".join(self.records) + bytes([MARK, len(ending), 0]) + ending + bytes([COUNTS, 1, 0, 0])
        subprocess.run([tap.TOP / "build/tests/replay/wrap", path], input=data, check=True)
        os.chmod(path, 0o644)
        return path
