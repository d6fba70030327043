# SPDX-License-Identifier: GPL-2.0-only
"""Sums from the JSON of ixstat run, by which a replay is compared with its original."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

Report = dict[str, Any]

COUNTS = ("reads writes opens closes stats misses seeks syncs readdirs changes mmaps lookups locks misc failures "
          "creates deletes read_bytes write_bytes random_reads random_writes").split()


def workers(report: Report, first_process: int = 0) -> list[dict[str, Any]]:
    """Without those that plan and launch a replay."""
    return [process for process in report["processes"][first_process:] if process["comm"] != "ixstat"]


def uses(report: Report, first_process: int) -> Iterator[tuple[str, dict[str, Any]]]:
    ids = {process["id"] for process in workers(report, first_process)}
    return ((file["path"], use) for file in report["files"] for use in file["processes"] if use["id"] in ids)


def counts(report: Report, first_process: int = 0) -> dict[str, Counter[str]]:
    """For each path, its calls by kind, and its reads and writes by size."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for path, use in uses(report, first_process):
        found[path].update({key: use.get(key, 0) for key in COUNTS})
        for key in "read_sizes", "write_sizes":
            found[path].update({f"{key} {edge}": count for edge, count in use.get(key, {}).items()})
    return {path: +sums for path, sums in found.items() if +sums}


def times(report: Report, first_process: int = 0) -> Counter[str]:
    found: Counter[str] = Counter()
    for _, use in uses(report, first_process):
        found.update(use.get("time_ns_of", {}))
    return found
