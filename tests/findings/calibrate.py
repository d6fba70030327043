#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Compares each finding's predicted saving with what its fix wins, and tries sound programs.

For a guest that counts instructions. Arguments choose among the findings, and "sound".
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent.parent / part) for part in ("", "live")]
import live  # noqa: E402
import servers  # noqa: E402
import tap  # noqa: E402
from servers import run  # noqa: E402
from trials import codes, findings, pair, prepare  # noqa: E402

TOLERANCE = 0.25
# The count and the size, as each pair takes them.
SIZES = {
    "small-writes": [(70000, 3), (15000, 200)],
    "small-reads": [(70000, 3), (15000, 200)],
    "reopen": [(2500, 10), (700, 300)],
    "path-trawl": [(120, 15), (30, 90)],
    "metadata-storm": [(4000, 2), (700, 9)],
    "sync-heavy": [(700, 20), (150, 1500)],
    "random-io": [(20000, 48), (5000, 1024)],
    "reread": [(6, 5 << 20), (150, 200000)],
    "shared-temp": [(150, 700), (30, 200000)],
    "syscall-tax": [(300000, 20), (40000, 200)],
}
SOURCES = f"{tap.TOP}/user"
SOUND = {
    "cp": f"cp -r {SOURCES} copy && cp {live.IXSTAT} program",
    "tar": f"tar -C {SOURCES} -cf all.tar . && tar -xf all.tar",
    "gcc": f"gcc -O2 -D_GNU_SOURCE -static -pthread {tap.TOP}/tests/findings/*.c",
    "git": f"cp -r {SOURCES} . && git init -q && git add . && "
           "git -c user.name=a -c user.email=a@localhost commit -qm first && git status -s && git gc -q",
    "python": "python3 -c 'import argparse, json, subprocess'",
}


def mount_ext4(stack: ExitStack) -> Path:
    path = servers.directory(stack)
    run("modprobe", "brd", "rd_nr=1", "rd_size=524288")
    run("mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0", "/dev/ram0")
    run("mount", "/dev/ram0", path)
    stack.callback(run, "umount", path)
    return path


def ready(parent: Path, name: str, count: int, size: int, cold: bool) -> Path:
    directory = prepare(parent, name, count, size)
    os.sync()
    for path in directory.glob("input"):
        with path.open("rb") as file:
            file.read()
            if cold:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return directory


def took_ns(command: list[str], directory: Path) -> int:
    start = time.monotonic_ns()
    subprocess.run(command, cwd=directory, check=True)
    return time.monotonic_ns() - start


def cases(mounts: dict[str, Path], chosen: list[str]):
    pti = "pti=on" if "pti" in Path("/proc/cpuinfo").read_text().split() else "pti=off"
    for name in filter(chosen.__contains__, SIZES):
        places = {pti: mounts["ext4"]} if name == "syscall-tax" else mounts
        caches = (False, True) if name in ("small-reads", "random-io", "reread") else (False,)
        for count, size in SIZES[name]:
            for place, parent in places.items():
                if name != "shared-temp" or place == "NFS":
                    yield from ((f"{place}, cold" if cold else place, (parent, name, count, size, cold))
                                for cold in caches)


def calibrate(mounts: dict[str, Path], chosen: list[str]) -> None:
    # A trace slows every system call until some time after its end, so these come first.
    measured = [[took_ns(pair(case[1], half, *case[2:4]), ready(*case)) for half in ("bad", "fixed")]
                for _, case in cases(mounts, chosen)]
    print(f"{'finding':15}{'count':>7}{'size':>8}  {'on':11}{'predicted':>12}{'measured':>12}  error")
    for (place, case), (bad, fixed) in zip(cases(mounts, chosen), measured):
        _, name, count, size, _ = case
        found = findings(pair(name, "bad", count, size), ready(*case))
        predicted = sum(finding["saving_ns"] for finding in found if finding["code"] == name)
        error = predicted / (bad - fixed) - 1
        print(f"{name:15}{count:7}{size:8}  {place:11}{predicted:12,}{bad - fixed:12,}{error:+7.0%}",
              *["MISSED"] * (abs(error) > TOLERANCE), *codes(found) * (codes(found) != [name]),
              flush=True)


def try_sound_programs(mounts: dict[str, Path]) -> None:
    for name, command in SOUND.items():
        for place, parent in mounts.items():
            found = findings(["sh", "-c", command], prepare(parent, "reopen", 0, 0))
            print(f"{name} on {place}:", *[f"{finding['code']}: {finding['evidence']}"
                                           for finding in found] or ["no findings"], flush=True)


def main() -> None:
    chosen = sys.argv[1:] or [*SIZES, "sound"]
    with ExitStack() as stack:
        servers.install(stack)
        servers.serve_nfs(stack)
        mounts = {"ext4": mount_ext4(stack), "NFS": servers.mount_nfs(stack)}
        live.load()
        calibrate(mounts, chosen)
        if "sound" in chosen:
            try_sound_programs(mounts)


if __name__ == "__main__":
    main()
