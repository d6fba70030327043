#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The time and memory of merging many ranks' recordings. It needs no module."""

import os
import sys
import tempfile
from pathlib import Path

from lib.fake.ranks import odd_ranks, record_job
from lib.pages import page_data
from lib.product import TOP
from usage import with_memory

COUNTS = 5832, 58320
# Or their names would not fit on a command line.
NAME = "{}.ixs"


def merge(count: int) -> bool:
    odd = odd_ranks(count)
    files = [NAME.format(index) for index in range(count)]
    for recorded, file in zip(record_job("job", count, odd), files):
        os.rename(recorded, file)
    used = with_memory(TOP / "ixstat", "report", *files)
    page = Path("report.html").read_text()
    ranks = page_data(page)["ranks"]
    right = {rank["rank"] for rank in ranks["odd"]} == odd.keys()
    print(f"{count:8,}{used.elapsed:10.2f}{used.user + used.system:8.2f}{used.peak_mib:6.0f}"
          f"{len(page) / 1e6:10.1f}{len(ranks['groups']):8}  {'the 3 planted' if right else 'WRONG'}", flush=True)
    return right


def main() -> None:
    print(f"{'ranks':>8}{'seconds':>10}{'CPU':>8}{'MiB':>6}{'page, MB':>10}{'groups':>8}  odd ranks")
    results = []
    for count in [*map(int, sys.argv[1:])] or COUNTS:
        with tempfile.TemporaryDirectory() as work:
            os.chdir(work)
            results.append(merge(count))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
