# SPDX-License-Identifier: GPL-2.0-only
"""Adds samples to a fake run."""

import os
import re

from lib.fake.recording import FILE, HEADER, OPS, PATH, Run

RECORDS = {name: number for number, name in enumerate(re.findall(r"\n\tIXSTAT_RECORD_(\w+)", HEADER), 1)}
KINDS = re.findall(r"X\(\w+, (\w+)\)", HEADER.partition("#define IXSTAT_SAMPLE_KINDS")[2].partition("\n\n")[0])
MS = 10**6
LIBC = "@/lib/libc.so.6"
HOSTILE = [b"a;b 7", b"#x ", b" 1\n2\r", b"\x1b[2J", b"\xff", "\u202e".encode(), b"</script><b>", b"__proto__", b"x" * 5000]


def parse_frame(text):
    """FUNCTION[ FILE:LINE][@MODULE], where "+1f" stands for an offset in the module."""
    where, _, module = text.partition("@")
    function, _, source = where.partition(" ")
    file, _, line = source.partition(":")
    offset = int(function, 16) if function.startswith("+") else 0
    return int(line or 0), offset, "" if offset else function, file, module or "/bin/solver"


class SampledRun(Run):
    def __init__(self, **options):
        super().__init__(**options)
        self.frames, self.stacks, self.tickets = {}, {}, 0

    def number(self, table, kind, values):
        if values not in table:
            table[values] = len(table) + 1
            self.add(RECORDS[kind], table[values], *values)
        return table[values]

    def sample(self, frames, kind="cpu", times=1, weight=MS, by=None, op=None, path=None, failed=False):
        """@frames is a text with " < " between them, innermost first, or a list of their fields."""
        if isinstance(frames, str):
            frames = [parse_frame(text) for text in frames.split(" < ") if text]
        stack = self.number(self.stacks, "STACK", tuple(self.number(self.frames, "FRAME", each) for each in frames))
        name = self.name_of(PATH if op in ("open", "stat", "unlink", "exec") else FILE, os.fspath(path)) if path else 0
        self.tickets += 1
        self.add(RECORDS["SAMPLE"], (by or self.main).id, self.now, self.tickets, OPS.index(op) + 1 if op else 0,
                 int(failed), name, *[KINDS.index(kind), weight] * times)
        self.add(RECORDS["TICKET"], self.tickets, stack)


def solver():
    """One thread computes and then waits for another, which writes a byte at a time."""
    run = SampledRun()
    writer = run.main.spawn("writer")
    writer.write_file("/nfs/log", 5000, 1)
    run.main.counts.update(usr_ns=400 * MS)
    run.sample("relax /src/grid.f90:17 < main /src/main.f90:6", times=300)
    run.sample("relax /src/grid.f90:18 < main /src/main.f90:6", times=100)
    run.sample(f"pthread_join{LIBC} < main /src/main.f90:9", "futex", weight=200 * MS)
    cell = (f"write{LIBC} < st_write@/lib/libgfortran.so.5 < write_cell /src/output.f90:88 < "
            "dump_step /src/output.f90:41 < main /src/main.f90:7")
    for frames, kind, times in ((cell, "cpu", 130), (cell, "file", 50),
                                (f"write{LIBC} < banner /src/output.f90:12 < main /src/main.f90:5", "cpu", 20)):
        run.sample(frames, kind, times, by=writer, op="write", path="/nfs/log")
    return run
