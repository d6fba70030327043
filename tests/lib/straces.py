# SPDX-License-Identifier: GPL-2.0-only
"""Reads the log of strace -f -y."""

import re
from collections import Counter

CALLS = {
    "opens": "open openat creat",
    "stats": "stat lstat newfstatat statx fstat access faccessat faccessat2",
    "changes": "mkdir mkdirat unlink unlinkat rmdir symlinkat linkat renameat2 utimensat "
               "fchmod fchmodat chmod fchown fchownat rename renameat link symlink "
               "ftruncate fallocate truncate mknod mknodat chown lchown",
    "seeks": "lseek",
    "readdirs": "getdents64",
    "syncs": "fsync fdatasync",
}
COUNTER_OF = {name: counter for counter, names in CALLS.items() for name in names.split()}
WAY_OF = {"read": "read", "pread64": "read", "write": "write", "pwrite64": "write", "writev": "write"}


def size_bin(size):
    return str(size and 1 << size.bit_length() - 1)


def traced_calls(trace):
    """Yields the name, arguments and result of each call that returned."""
    unfinished = {}
    for pid, line in re.findall(r"(?m)^(\d+) +(.*)", trace):
        if line.endswith("<unfinished ...>"):
            unfinished[pid] = line
            continue
        if line.startswith("<..."):
            line = unfinished.pop(pid) + line
        if call := re.fullmatch(r"(\w+)\((.*)\) += ((?!\?$).*)", line):
            yield call.groups()


def counters_from(trace):
    """What the manual says that these calls count as."""
    counts, sizes = Counter(), {"read": Counter(), "write": Counter()}
    for name, arguments, result in traced_calls(trace):
        counts["syscl"] += 1
        if result.startswith(("-1", "?")):
            counts["misses"] += "ENOENT" in result and name != "connect"
        elif name in COUNTER_OF:
            counts[COUNTER_OF[name]] += 1
        elif name == "mmap":
            counts["mmaps"] += "MAP_ANONYMOUS" not in arguments
        elif name in WAY_OF and re.match(r"\d+<pipe:", arguments):
            counts["pipe_io"] += 1
        elif name in WAY_OF and re.match(r"\d+<socket:", arguments):
            counts["net_io"] += 1
        elif name in WAY_OF and re.match(r"\d+<(anon_inode:|/(proc|sys|dev)/(?!shm/))", arguments):
            counts["other_io"] += 1
        elif name in WAY_OF:
            way, size = WAY_OF[name], int(result)
            counts.update({f"{way}s": 1, f"{way}_bytes": size})
            counts[f"small_{way}s"] += 0 < size < 4096
            sizes[way][size_bin(size)] += 1
    return dict(counts) | {f"{way}_sizes": dict(bins) for way, bins in sizes.items()}
