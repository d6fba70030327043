# SPDX-License-Identifier: GPL-2.0-only
from typing import BinaryIO


def write_cell(out: BinaryIO, cell: int) -> None:
    out.write(b"%d\n" % cell)


def dump_step(out: BinaryIO, cells: int) -> None:
    for i in range(cells):
        write_cell(out, i)


with open("results.dat", "wb", buffering=0) as results:
    dump_step(results, 30000)
