# SPDX-License-Identifier: GPL-2.0-only
"""Reads the groups of ranks in a report."""

from lib.reports import Report


def members(group: Report) -> set[int]:
    spans = [[int(end) for end in span.split("-")] for span in group["ranks"].split(",")]
    return {rank for span in spans for rank in range(span[0], span[-1] + 1)}
