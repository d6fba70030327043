#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""What each command costs beside few and many idle threads, in a guest that counts instructions."""

import os
import pty
import shlex
import shutil
import subprocess
import sys
import tempfile
import time

import monitors
import usage
from lib.waiting import read_terminal

SIZES = 1, 500, 30_000
COMMANDS = [
    "cat /dev/iostat",
    "ixstat",
    "ixstat 1 10",
    "ixstat --by task --all",
    "ixstat --by task --all --json",
    "ixstat --by task --all --csv",
    "ixstat --by task 1 10",
    "ixstat --by task --wide 1 10",
    "ixstat --by process 1 10",
    "ixstat --by command 1 10",
    "ixstat --by job,mount 1 10",
    "ixstat --by syscall 1 10",
    "ixstat top",
    "ixstat check",
    "ixstat check 10",
    "ixstat record --force out 1 10",
    "ixstat serve --textfile out 1 10",
    "ixstat run -o out true",
    "ixstat run -o out -p PID --duration 10",
]
TOP_SECS = 10


def watch_top(arguments: list[str]) -> int:
    """Returns its pid, having told it to quit."""
    pid, terminal = pty.fork()
    if not pid:
        os.execvpe(arguments[0], arguments, os.environ | {"TERM": "vt100"})
    time.sleep(TOP_SECS)
    os.write(terminal, b"q")
    read_terminal(terminal)
    return pid


def instructions(command: str) -> float:
    arguments = shlex.split(command)
    if "top" in arguments:
        return usage.child_ns(lambda: watch_top(arguments), command)
    return usage.cpu_ns(*arguments)[0]


def measure(threads: int) -> list[float]:
    with monitors.ixstat(), monitors.Helper(monitors.SLEEPERS, str(threads - 1), "futex") as sleepers:
        sleepers.hear()
        instructions("cat /dev/iostat")
        return [instructions(command.replace("PID", str(sleepers.process.pid))) for command in COMMANDS]


def main() -> None:
    if "IXSTAT_GUEST" not in os.environ:
        sys.exit("This loads the module, so it runs only in a guest: use make bench-sweep.")
    os.chdir(tempfile.gettempdir())
    shutil.copy(monitors.TOP / "ixstat", "/run/bin")
    subprocess.run("echo 200000 | tee /proc/sys/kernel/threads-max /proc/sys/kernel/pid_max "
                   "/proc/sys/vm/max_map_count >/dev/null", shell=True, check=True)
    measure(1)  # to fetch the libraries
    columns = [measure(threads) for threads in SIZES]
    print(f"{'millions of instructions, with threads:':40}", *(f"{threads:8,}" for threads in SIZES))
    for command, *costs in zip(COMMANDS, *columns):
        print(f"{command:40}", *(f"{cost / 1e6:8.1f}" for cost in costs))


if __name__ == "__main__":
    main()
