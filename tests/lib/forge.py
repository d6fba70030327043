# SPDX-License-Identifier: GPL-2.0-only
"""Made-up recordings for replay: any call on any inode, and folds of any length."""

import os
import stat
import subprocess

from lib import tap
from lib.trace_format import (BEGIN, CALLS, COUNTS, END, FILE, MARK, NAME, OPS, PATH, REPEAT, TICK, fields, record,
                              signed)

TICKS_A_SECOND = 10**9 // TICK


class Trace:
    """Its first thread is number 1. A name is a number, or a text that stands for a path."""

    def __init__(self):
        self.records, self.names, self.pids, self.living, self.time = [], {}, {}, set(), 1
        self.record(MARK, fields(0, 10**9, 0, 0, 0, 0))
        self.begin(0)

    def record(self, kind, body):
        self.records.append(record(kind, body))

    def tick(self, ticks=4):
        self.time += ticks
        return self.time

    def name(self, text, kind=PATH, inode=0, mode=0, size=0):
        key = kind, 1, inode, 0, mode, size, "ext4", text
        if key not in self.names:
            self.names[key] = len(self.names) + 1
            self.record(NAME, fields(self.names[key], *key))
        return self.names[key]

    def file(self, path, inode, size=0, mode=stat.S_IFREG, kind=FILE):
        return self.name(path, kind, inode, mode, size)

    def begin(self, creator=1, as_thread=False):
        thread = len(self.pids) + 1
        self.pids[thread] = self.pids[creator] if as_thread else 100 + thread
        self.living.add(thread)
        self.record(BEGIN, fields(thread, self.tick(), creator, self.pids[thread], 100 + thread,
                                  self.pids.get(creator, 1), f"task{thread}"))
        return thread

    def end(self, thread):
        self.living.remove(thread)
        self.record(END, fields(thread, self.tick(), 0, 0, ""))

    def encode_call(self, op, name, argument=0, result=0, other=0):
        name, other = (self.name(each) if isinstance(each, str) else each for each in (name, other))
        blocks = argument // 4096 * 2 + 1 if argument % 4096 == 0 else 0
        return (bytes([OPS.index(op) | 0xe0]) + fields(2 * name + 1, other, blocks or 2 * argument) +
                signed(result) + fields(0, 1))

    def call(self, *parts, by=1, **more):
        self.fold([self.encode_call(*parts, **more)], 0, by)

    def fold(self, calls, more, by=1):
        """Encoded calls, and so many more that go on in the same way."""
        repeat = bytes([REPEAT]) + fields(more, 2, 1, 1, 1, 1) if more else b""
        self.record(CALLS, fields(by, self.tick()) + b"".join(calls) + repeat)
        self.tick(len(calls) + 2)

    def open(self, path, inode, flags=os.O_RDWR, fd=3, by=1, **file):
        name = self.file(path, inode, **file)
        self.call("open", path, flags, fd, name, by=by)
        return name

    def save(self, path):
        for thread in sorted(self.living, reverse=True):
            self.end(thread)
        data = b"".join([*self.records, record(MARK, fields(self.tick(), 10**9, 0, 0, 0, 0)), record(COUNTS, fields(0))])
        subprocess.run([tap.TOP / "build/tests/fake/wrap", path], input=data, check=True)
        os.chmod(path, 0o644)
        return path
