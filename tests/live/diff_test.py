#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""ixstat diff and ixstat report on recordings of real programs."""

import json
import subprocess
import sys

from lib import servers, tap
from lib.live import IXSTAT, PATIENCE, Case, ixstat, load

# It has pids, three kinds of temporary name, a pipeline, and calls that fold.
SCRIPT = """
    d=$(mktemp -d) && echo 'int x;' >$d/x.c && gcc -c -o $d/$$.o $d/x.c && sed -i s/x/y/ $d/x.c
    dd if=/dev/zero bs=1 count=2000 status=none | dd of=$d/bytes bs=1 status=none
    cat /proc/self/stat >/dev/null; [ ! -e flag ] || cat flag
    rm $d/x.c $d/$$.o $d/bytes; rmdir $d
"""

# Each child does the same in every run. Only which of them goes first depends on the argument.
RACE = """
import os, sys
children = []
for name in b"x", b"y":
    wait, go = os.pipe()
    children.append((os.fork(), go))
    if not children[-1][0]:
        os.read(wait, 1)
        os.write(os.open("log", os.O_WRONLY | os.O_APPEND), name)
        os._exit(0)
for pid, go in children[::int(sys.argv[1])]:
    os.write(go, b"!")
    os.waitpid(pid, 0)
"""


class Diff(Case):
    def record(self, path, *options, command=("sh", "-ec", SCRIPT)):
        subprocess.run([IXSTAT, "run", "--record", path, "--output", "/dev/null", *options, "--", *command],
                       cwd=path.parent, check=True, timeout=PATIENCE)
        return path

    def test_runs_differ_only_where_the_program_does(self):
        load()
        work = servers.directory(self.stack)
        folded, unfolded = self.record(work / "a"), self.record(work / "b", "--events")
        changes = json.loads(ixstat(f"diff --json --fail-over 0% {folded} {unfolded}", check=True).stdout)
        self.assertEqual((changes["order"]["first"], changes["files"], changes["same"]), (None, [], True))
        self.assertGreater(changes["order"]["agreed"], 2000)

        (work / "flag").touch()
        first = json.loads(ixstat(f"diff --json {folded} {self.record(work / 'c')}").stdout)["order"]["first"]
        self.assertEqual([(first[side]["call"]["path"], first[side]["call"]["error"]) for side in "ab"],
                         [(f"{work}/flag", "ENOENT"), (f"{work}/flag", None)])

        events = json.loads(ixstat(f"report --format trace -o - {folded}").stdout)["traceEvents"]
        self.assertEqual(sum(event["args"].get("calls", 1) for event in events
                             if event["name"] == "write" and event["args"]["path"].endswith("/bytes")), 2000)

    def test_a_race_to_append_is_named(self):
        load()
        work = servers.directory(self.stack)
        for step in "1", "-1":
            (work / "log").write_text("")
            self.record(work / f"by{step}", command=(sys.executable, "-IS", "-c", RACE, step))
        first = json.loads(ixstat(f"diff --json {work}/by1 {work}/by-1", check=True).stdout)["order"]["first"]
        self.assertEqual((first["raced"], first["a"]["call"]["path"]), (True, f"{work}/log"))
        self.assertEqual([first[side]["call"]["argument"] for side in "ab"],
                         {"1.1": [0, 1], "1.2": [1, 0]}[first["place"]])


tap.main()
