# SPDX-License-Identifier: GPL-2.0-only
"""Makes random calls on real files, and writes down what the kernel answered."""

import os
import random
import stat

from lib.fake.recording import CREATED, DELETED, FILE, Trace

NAMES = "a", "b", "c"


def populate(top, choose):
    for first in NAMES[:2]:
        (top / first).mkdir()
        for second in choose.sample(NAMES, 2):
            (top / first / second).write_bytes(bytes(choose.choice((0, 10, 5000))))


class Caller:
    """Its threads and processes take turns, and each keeps what it opened or inherited."""

    def __init__(self, top, seed):
        self.top, self.choose, self.trace = top, random.Random(seed), Trace()
        self.held, self.pinned, self.by = {1: {}}, [], 1
        populate(top, self.choose)

    def path(self):
        parts = self.choose.choices(NAMES, k=self.choose.choice((1, 2, 2, 2, 3)))
        return "/".join([str(self.top), *parts])

    def typed(self, path):
        return self.trace.name(path, size=self.choose.choice((0, len(str(self.top)) + 1)))

    def file(self, fd):
        status = os.fstat(fd)
        path = os.readlink(f"/proc/self/fd/{fd}")
        kind = DELETED if path.endswith(" (deleted)") else FILE
        return self.trace.file(path.removesuffix(" (deleted)"), status.st_ino, status.st_size,
                               status.st_mode, kind)

    def on_paths(self, op, function, count=1):
        paths = [self.path() for _ in range(count)]
        try:
            function(*paths)
            result = 0
        except OSError as error:
            result = -error.errno
        names = [self.typed(path) for path in paths] + [0]
        self.trace.call(op, names[0], 0, result, names[1], by=self.by)

    def open(self):
        path = self.path()
        flags = os.O_RDWR | self.choose.choice((0, 0, os.O_CREAT, os.O_CREAT | os.O_EXCL, os.O_TRUNC))
        existed = os.path.lexists(path)
        try:
            fd = os.open(path, flags)
        except OSError as error:
            self.trace.call("open", self.typed(path), flags, -error.errno, by=self.by)
            return
        # Nothing is really closed, so no number of a descriptor or an inode comes again.
        self.pinned.append(fd)
        self.held[self.by][fd] = True
        self.trace.call("open", self.typed(path), flags | (0 if existed else CREATED), fd,
                        self.file(fd), by=self.by)

    def on_file(self, op):
        if not self.held[self.by]:
            return
        fd = self.choose.choice(list(self.held[self.by]))
        size, at = self.choose.choice((1, 100, 4096)), os.lseek(fd, 0, os.SEEK_CUR)
        result = 0
        if op == "read":
            result = len(os.read(fd, size))
        elif op == "write":
            result = os.write(fd, bytes(size))
        elif op == "seek":
            at = os.lseek(fd, self.choose.choice((0, size)), os.SEEK_SET)
        elif op == "truncate":
            os.ftruncate(fd, at := size)
        else:
            del self.held[self.by][at := fd]
        self.trace.call(op, self.file(fd), at, result, by=self.by)

    def spawn(self):
        as_thread = self.choose.random() < 0.5
        held = self.held[self.by]
        self.held[self.trace.begin(self.by, as_thread)] = held if as_thread else dict(held)

    def end(self):
        if len(self.held) > 1:
            self.trace.end(self.by)
            del self.held[self.by]

    def run(self, steps):
        choices = [self.spawn, self.spawn, self.end, *[self.open] * 6,
                 *[lambda op=op: self.on_file(op)
                   for op in "read read read write write write seek truncate close".split()],
                 *[lambda how=how: self.on_paths(*how) for how in (
                     ("stat", os.stat), ("stat", os.stat), ("mkdir", os.mkdir), ("mkdir", os.mkdir),
                     ("rmdir", os.rmdir), ("unlink", os.unlink), ("rename", os.rename, 2),
                     ("link", os.link, 2))]]
        for _ in range(steps):
            self.by = self.choose.choice(list(self.held))
            self.choose.choice(choices)()
        self.look_at_all()
        for fd in self.pinned:
            os.close(fd)
        return self.trace

    def look_at_all(self):
        """So that the trace names every file that is left."""
        for path in sorted(self.top.rglob("*")):
            fd = os.open(path, os.O_RDONLY)
            self.pinned.append(fd)
            self.by = next(iter(self.held))
            self.trace.call("open", str(path), 0, fd, self.file(fd), by=self.by)


def sizes(top):
    """Of the files below it; None for a directory."""
    return {path.relative_to(top): None if stat.S_ISDIR(path.lstat().st_mode) else path.lstat().st_size
            for path in top.rglob("*")}
