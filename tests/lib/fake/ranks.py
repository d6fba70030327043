# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of a fake parallel job, one for each rank, with three odd ranks among them."""

import os
import random

from lib.fake.recording import Run

RANKS_A_NODE = 6


def odd_ranks(count: int) -> dict[int, str]:
    """What each does wrong. None is a node's first rank, which has other work."""
    others = [rank for rank in range(count) if rank % RANKS_A_NODE]
    return dict(zip(random.Random(count).sample(others, 3), ("small_writes", "misses", "slow_reads")))


def rank_run(rank: int, count: int, fault: str | None, first_node: int = 0) -> Run:
    chance = random.Random(rank)
    run = Run(first_pid=1000 + rank % RANKS_A_NODE, host=f"node{first_node + rank // RANKS_A_NODE}",
              rank=(rank, count))
    main = run.main
    for library in range(12):
        main.call("open", f"/nfs/opt/lib{chr(97 + library)}.so", -2)
        main.open(f"/usr/lib/lib{chr(97 + library)}.so")
    main.open("/nfs/job/mesh")
    for block in range(chance.randint(38, 42)):
        main.call("pread", "/nfs/job/mesh", 1 << 16, (rank * 64 + block) << 16,
                  took=chance.randint(900, 1100) * (100 if fault == "slow_reads" else 1))
    for step in range(3):
        main.write_file(f"/nfs/job/out/step{step}.{rank}", chance.randint(9, 11), 1 << 16)
    if rank % RANKS_A_NODE == 0:
        main.write_file(f"/nfs/job/out/node{rank // RANKS_A_NODE}.sum", 80, 1 << 16)
    if fault == "small_writes":
        main.write_file(f"/nfs/job/debug.{rank}", 2000, 1)
    for attempt in range(600 if fault == "misses" else 0):
        main.call("stat", f"/nfs/job/plugins{attempt % 7}/init", -2)
    return run


def record_job(directory: str, count: int, odd: dict[int, str], first_node: int = 0) -> list[str]:
    """Returns the files, in the order that a shell would give them."""
    os.mkdir(directory)
    runs = (rank_run(rank, count, odd.get(rank), first_node) for rank in range(count))
    return sorted(run.save(f"{directory}/run.{run.host}.{rank}.ixs") for rank, run in enumerate(runs))
