# SPDX-License-Identifier: GPL-2.0-only
"""Writes the recording of a run that never was, by the manual's account of the formats."""

import collections
import os
import random
import re
import struct
import subprocess
import zlib

from lib.product import TOP
from lib.trace_format import (BEGIN, CALLS, COUNTS, CREATED, END, FILE, MARK, NAME, OPS, PATH, REPEAT, TEXT, TICK,
                              fields, number, record, signed)

KEYS = dict(re.findall(r'X\(\w+, (\w+), (\d+), "', (TOP / "include/ixstat.h").read_text()))
BOOT_NS, WALL_NS, MARKER = 500 * 10**9, 1798761600 * 10**9, 0x1234567
COUNTED_AS = dict(read="reads", pread="reads", write="writes", pwrite="writes", open="opens",
                  stat="stats", seek="seeks", sync="syncs", unlink="changes", mkdir="changes",
                  rename="changes")

Call = collections.namedtuple("Call", "op name other argument result began took")


def item(kind, values):
    out, last = number(kind), 0
    for tag, value in values.items():
        is_text = not isinstance(value, int)
        out += number((tag - last) << 1 | is_text) + (fields(value) if is_text else signed(value))
        last = tag
    return out + b"\0"


def checked(header):
    return header + struct.pack("<I", zlib.crc32(header))


def frame(kind, data):
    """Its payload is a zstd frame of stored blocks."""
    blocks = [data[at:at + 65536] for at in range(0, len(data) or 1, 65536)]
    payload = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + b"".join(
        (len(block) << 3 | (i == len(blocks))).to_bytes(3, "little") + block
        for i, block in enumerate(blocks, 1))
    return checked(struct.pack("<IIQIII", MARKER, kind, WALL_NS, len(payload), zlib.crc32(payload),
                               zlib.adler32(payload))) + payload


def count_foldable(calls, start):
    """A call is predicted by the last two with its op, and must have the op of the call two back."""
    if start < 4:
        return 0
    period = 1 if calls[start - 1].op == calls[start - 2].op else 2
    if period == 2 and calls[start - 1].op % 8 == calls[start - 2].op % 8:
        return 0
    for at in range(start, len(calls)):
        older, old, call = calls[at - 2 * period:at + 1:period]
        alike = {(one.op, one.name, one.other, one.result) for one in (older, old, call)}
        if len(alike) > 1 or call.argument - old.argument != old.argument - older.argument:
            return at - start
    return len(calls) - start


def pack_calls(thread, calls, chance):
    now, at = calls[0].began, 0
    body = fields(thread, now)
    while at < len(calls):
        count = chance.randint(0, count_foldable(calls, at)) if chance else 0
        group = calls[at:at + count] if count >= 2 else [calls[at]]
        call, ended = group[0], group[-1].began + group[-1].took
        if count >= 2:
            times = [[one.took for one in group[side::2]] for side in (0, 1)]
            body += bytes([REPEAT]) + fields(count, ended - now, *(f(t) for t in times for f in (sum, max)))
        else:
            body += (bytes([call.op | 0xe0]) + fields(2 * call.name + 1, call.other, 2 * call.argument) +
                     signed(call.result) + fields(call.began - now, call.took))
        now, at = ended, at + len(group)
    return record(CALLS, body)


def pack_counts(thread, counts):
    pairs = {key: 0 for key in KEYS if int(KEYS[key]) <= 100} | counts
    return record(COUNTS, fields(thread, *(part for key, value in pairs.items()
                                           for part in (int(KEYS.get(key, key)), value))))


class Thread:
    def __init__(self, run, creator, comm, same_process=False):
        run.threads.append(self)
        self.run, self.comm, self.id = run, comm, len(run.threads)
        self.tid = run.first_pid + self.id - 1
        self.pid = creator.pid if same_process else self.tid
        self.ppid = creator.ppid if same_process else creator.pid if creator else 1
        self.calls, self.counts, self.ended = [], collections.Counter(), False
        run.records.append(record(BEGIN, fields(self.id, run.pass_time(1), creator.id if creator else 0,
                                                self.pid, self.tid, self.ppid, comm)))

    def fork(self, comm):
        return Thread(self.run, self, comm)

    def spawn(self, comm="worker"):
        return Thread(self.run, self, comm, same_process=True)

    def call(self, op, path, result=0, argument=0, other=None, took=100, lost=False):
        """@took is in ticks."""
        run, counter = self.run, COUNTED_AS.get(op) if result >= 0 else "misses" if result == -2 else None
        by_path = op in ("open", "stat", "unlink", "mkdir", "rename", "exec")
        self.counts.update({"syscl": 1, "sys_ns": took * TICK, **({counter: 1} if counter else {})})
        if counter in ("reads", "writes"):
            self.counts.update({f"{counter[:-1]}_bytes": result, f"small_{counter}": 0 < result < 4096,
                                (128 if counter == "reads" else 160) + result.bit_length(): 1})
        if lost:
            run.lost += 1
            return
        name = run.name(TEXT if op == "arguments" else PATH if by_path else FILE, path)
        other = run.name(PATH if op == "rename" else FILE, other) if other else 0
        self.calls.append(Call(OPS.index(op), name, other, argument, result, run.pass_time(took + 10), took))
        if len(self.calls) >= 1000:
            self.flush()

    def open(self, path, flags=os.O_RDONLY):
        self.call("open", path, 3, flags | (CREATED if flags & os.O_CREAT else 0), path)

    def write_file(self, path, times=1, size=4096, flags=0):
        self.open(path, os.O_WRONLY | os.O_CREAT | flags)
        for i in range(times):
            self.call("write", path, size, i * size)
        self.call("close", path)

    def flush(self):
        if self.calls:
            self.run.records.append(pack_calls(self.id, self.calls, self.run.chance))
        self.calls = []

    def end(self, ending=0):
        self.flush()
        self.ended = True
        self.run.records += [pack_counts(self.id, self.counts),
                             record(END, fields(self.id, self.run.pass_time(1), ending, 0, self.comm))]


class Run:
    """With a seed, it folds some of the calls that could be folded."""

    def __init__(self, command="solver", first_pid=100, seed=None, host="node1", start_ns=0, rank=None):
        """@rank is its number under Slurm, and how many there are."""
        self.launch = dict(zip((14, 15, 16), (1, *rank))) if rank else {}
        self.command, self.first_pid, self.host, self.start_ns = command, first_pid, host, start_ns
        self.chance = None if seed is None else random.Random(seed)
        self.threads, self.records, self.names = [], [], {}
        self.now = self.lost = self.missed = 0
        self.mark()
        self.main = Thread(self, None, "solver")

    def pass_time(self, ticks):
        self.now += ticks
        return self.now - ticks

    def name(self, kind, text):
        if (kind, text) not in self.names:
            self.names[kind, text] = name = len(self.names) + 1
            shared = os.fsencode(text).startswith(b"/nfs/")
            self.records.append(record(NAME, fields(name, kind, 1 + shared, name if kind == FILE else 0, 0,
                                                    0o100644, 0, "nfs4" if shared else "ext4", text)))
        return self.names[kind, text]

    def mark(self):
        for thread in self.threads:
            thread.flush()
        self.records.append(record(MARK, fields(self.now, BOOT_NS + self.now * TICK, self.lost, 0,
                                                self.missed, 0)))

    def total(self):
        return sum((thread.counts for thread in self.threads), collections.Counter())

    def facts(self, ended):
        return frame(4, item(5, {1: self.host, 2: WALL_NS + self.start_ns, 6: 1 << 20, 10: ended,
                                 12: ended * self.now * TICK, 13: BOOT_NS, **self.launch}) +
                     item(4, {1: 4, 2: 4096, 3: 100, 4: 2000, 5: 500, 6: 1000}) +
                     item(6, {1: self.command}))

    def save(self, path, cut=False):
        """If @cut, it ends as when ixstat is killed."""
        for thread in reversed([] if cut else self.threads):
            if not thread.ended:
                thread.end()
        self.mark()
        trace = b"".join(self.records) + (b"" if cut else pack_counts(0, self.total()))
        volumes = item(7, {1: 1, 2: "ext4", 3: "/"}) + item(7, {1: 2, 2: "nfs4", 3: "/nfs", 4: 1})
        with open(path, "wb") as file:
            file.write(checked(struct.pack("<8sIII", b"\x89IXSTAT\n", 1, 2, MARKER)) + self.facts(0) +
                       frame(5, trace) + frame(6, volumes) + (b"" if cut else self.facts(1) + frame(1, b"")))
        return path


def ixstat(*arguments, program="ixstat", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": {"LC_ALL": "C.UTF-8"}, **options}
    return subprocess.run([TOP / program, *arguments], timeout=600, encoding="utf-8", **options)


def record_node(path, samples, **scene):
    """The made-up node of tests/lib/fake, once a second."""
    result = ixstat("record", path, "1", str(samples), program="build/tests/fake/node/ixstat",
                    env={key: str(value) for key, value in scene.items()})
    assert not result.returncode, result.stderr
    return path
