#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Each finding fires on its bad program, alone, and not on the fixed one: in run, and in check."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path

from lib import cgroups, servers, tap
from lib.live import PATIENCE, Case, ixstat, load, unload
from lib.trials import LOCAL, SHARED, codes, findings, pair, prepare

SOUND = {"remote-wakeups": (1500, 2), "lockstep": (10, 4)}
# The counters show neither offsets, nor whether calls are on the same path.
SEEN_BY_CHECK = LOCAL.keys() - {"random-io", "reread", "metadata-storm"}

CONFIG = Path(tempfile.gettempdir(), "findings.conf")


def waive_time(code):
    """A busy host stops the guest at random, which spoils any share or rate, but no count.

    make bench-findings holds the pairs to the default thresholds.
    """
    CONFIG.write_text(f"[findings]\n{code}.share = 0%\n{code}.rate = 0\n")


def checked(arguments, **options):
    result = ixstat(f"check --json --config {CONFIG} {arguments}", check=True, **options)
    return json.loads(result.stdout)["findings"]


class Findings(Case):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.scratch = servers.tmpfs(self.stack)
        waive_time("small-writes")
        load()

    def trace(self, job, name, half, sizes):
        """Runs it as that job. Returns the findings, and its directory."""
        members = cgroups.create(self.stack, f"{job}.scope") / "cgroup.procs"
        directory = prepare(self.scratch, name, *sizes)
        command = [*pair(name, half, *sizes), members]
        return findings(command, directory, "--config", CONFIG, timeout=PATIENCE), directory

    def assert_pair(self, name, sizes):
        waive_time(name)
        self.assertEqual(self.trace(f"fixed-{name}", name, "fixed", sizes)[0], [])
        found, directory = self.trace(f"bad-{name}", name, "bad", sizes)
        self.assertEqual(codes(found), [name], found)
        if name == "small-writes":
            self.assert_row(found, count=sizes[0], path=f"{directory}/output", comm="pairs",
                            mount=str(self.scratch))
        if name == "path-trawl":
            self.assert_row(found, count=sizes[0] * sizes[1], variable="PATH",
                            directory=f"{directory}/tools")

    def test_pairs_on_a_local_file_system(self):
        for name, sizes in LOCAL.items():
            with self.subTest(name):
                self.assert_pair(name, sizes)
                if name in SEEN_BY_CHECK:
                    self.assert_row(checked(f"--job *-{name}.scope"), job=f"bad-{name}.scope", code=name)
        for name, sizes in SOUND.items():
            with self.subTest(name):
                self.assertEqual(self.trace(f"fixed-{name}", name, "fixed", sizes)[0], [])

        self.assertEqual(checked("--job fixed-*"), [])
        losses = [finding["lost_ns"] for finding in checked("--job bad-*")]
        self.assertGreater(len(losses), 1)
        self.assertEqual(losses, sorted(losses, reverse=True))

    def test_pairs_on_nfs(self):
        servers.install(self.stack)
        servers.serve_nfs(self.stack)
        self.scratch = servers.mount_nfs(self.stack)
        for name, sizes in SHARED.items():
            with self.subTest(name):
                self.assert_pair(name, sizes)
        self.assert_row(checked("--job bad-*,fixed-*"), job="bad-metadata-storm.scope",
                        code="metadata-storm", mount=str(self.scratch))

    def test_check_judges_its_interval_and_both_are_gates(self):
        check = self.start("check --json --job gate-* 1000")
        servers.wait_until("it sleeps", lambda: "poll" in Path(f"/proc/{check.pid}/wchan").read_text())
        self.trace("gate-writer", "small-writes", "bad", (2345, 1))
        check.send_signal(signal.SIGINT)
        self.assert_row(json.load(check.stdout)["findings"], code="small-writes", count=2345,
                        job="gate-writer.scope", comm="pairs", mount=str(self.scratch), path=None)
        self.assertEqual(checked("--job gate-* 0.01"), [])
        self.assertEqual(checked("--job gate-*", user=1000, group=1000), [])

        gate = ixstat(f"check --config {CONFIG} --job gate-* --fail-on reopen,small-writes")
        self.assertEqual(gate.returncode, 121)
        self.assertIn("ixstat run --job gate-writer.scope\n", gate.stdout)
        self.assertEqual(ixstat("check --job gate-* --fail-on reopen").returncode, 0)
        with self.assertRaises(subprocess.CalledProcessError) as failure:
            findings(pair("small-writes", "bad", 2000, 1), self.scratch, "--config", CONFIG,
                     "--fail-on", "any")
        self.assertEqual(failure.exception.returncode, 121)

    def test_check_does_not_pass_over_tasks_without_a_row(self):
        unload()
        load("max_tasks=8")
        members = cgroups.create(self.stack, "crowd.scope") / "cgroup.procs"
        subprocess.run(["sh", "-c", f"echo 0 >{members}; for i in 1 2 3 4 5 6 7 8 9; do sleep 999 & done"],
                       check=True)
        gate = ixstat("check --fail-on lock-contention")
        self.assertEqual(gate.returncode, 1)
        self.assertIn("max_tasks", gate.stderr)


if __name__ == "__main__":
    tap.main()
