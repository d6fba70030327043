#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Waits on files in many ways, in the current directory, and prints what it measured itself."""

import ctypes
import fcntl
import json
import mmap
import os
import time
from collections.abc import Callable
from pathlib import Path

HOLD_NS = 200_000_000
BLOCK = 4096


def is_queued(pid: int) -> bool:
    return (any("->" in line and f" {pid} " in line for line in Path("/proc/locks").read_text().splitlines())
            and ") S " in Path(f"/proc/{pid}/stat").read_text())


def queue(path: str, lock: Callable[[int, int], object]) -> dict[str, int]:
    """A child waits for this process's lock, for HOLD_NS or more."""
    held = os.open(path, os.O_RDWR | os.O_CREAT)
    lock(held, fcntl.LOCK_EX)
    answer, told = os.pipe()
    child = os.fork()
    if not child:
        wanted = os.open(path, os.O_RDWR)
        began = time.monotonic_ns()
        lock(wanted, fcntl.LOCK_EX)
        os.write(told, b"%d" % (time.monotonic_ns() - began))
        os._exit(0)
    while not is_queued(child):
        time.sleep(0.01)
    time.sleep(HOLD_NS / 1e9)
    lock(held, fcntl.LOCK_UN)
    os.waitpid(child, 0)
    return {"holder": os.getpid(), "waiter": child, "waited_ns": int(os.read(answer, 32))}


def touch(path: str) -> int:
    """Returns how many of the file's bytes are cached afterwards."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as pages:
        pages.madvise(mmap.MADV_RANDOM)
        sum(pages[::8 * mmap.PAGESIZE])
        cached = ctypes.create_string_buffer(len(pages) // mmap.PAGESIZE)
        start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages)))
        ctypes.CDLL(None).mincore(start, ctypes.c_size_t(len(pages)), cached)
    return sum(page & 1 for page in cached.raw) * mmap.PAGESIZE


def stream(path: str) -> None:
    """Two descriptors read in order, two append, and one jumps about."""
    readers = [os.open(path, os.O_RDONLY) for _ in range(2)]
    appenders = [os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND) for _ in range(2)]
    jumper = os.open("jumps", os.O_WRONLY | os.O_CREAT)
    for i in range(20):
        for part, (reader, appender) in enumerate(zip(readers, appenders)):
            os.pread(reader, BLOCK, (part * 100 + i) * BLOCK)
            os.write(appender, bytes(2 * BLOCK))
        os.lseek(jumper, i * 10 * BLOCK, os.SEEK_SET)
        os.write(jumper, b"x")


def publish(source: str, path: str) -> None:
    """Copies into a file that gets its name only when it is whole."""
    made = os.open(".", os.O_TMPFILE | os.O_RDWR)
    os.copy_file_range(os.open(source, os.O_RDONLY), made, 200)
    os.link(f"/proc/self/fd/{made}", path, src_dir_fd=made, follow_symlinks=True)
    os.close(made)
    Path(path).read_bytes()


if __name__ == "__main__":
    stream("table")
    publish("source", "published")
    print(json.dumps({"flock": queue("flock", fcntl.flock), "lockf": queue("lockf", fcntl.lockf),
                      "cached": touch("array")}))
