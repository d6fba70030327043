#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Each finding fires on its bad program, alone, and not on the fixed one: in run, and in check."""

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent.parent / part) for part in ("", "findings")]
import cgroups  # noqa: E402
import servers  # noqa: E402
import tap  # noqa: E402
from live import PATIENCE, Case, ixstat, load  # noqa: E402
from trials import codes, findings, pair, prepare  # noqa: E402

# A count and a size that are just enough.
LOCAL = {
    "small-writes": (10000, 1),
    "small-reads": (3000, 16),
    "reopen": (1000, 32),
    "path-trawl": (8, 150),
    "metadata-storm": (1000, 4),
    "sync-heavy": (1000, 64),
    "random-io": (3000, 256),
    "reread": (40, 1 << 18),
    "thundering-herd": (100, 16),
    "lock-contention": (200, 6),
    "oversubscribed": (300, 4),
    "xcal-storm": (800, 2),
    "syscall-tax": (100000, 0),
}
SHARED = {"shared-temp": (20, 8192), "metadata-storm": (2000, 4)}
SOUND = {"remote-wakeups": (1500, 2), "lockstep": (10, 4)}
# The counters show neither offsets, nor whether calls are on the same path.
SEEN_BY_CHECK = LOCAL.keys() - {"random-io", "reread", "metadata-storm"}

# A busy host stretches the guest's CPU time, but not its quickest system call.
CONFIG = Path(tempfile.gettempdir(), "findings.conf")
CONFIG.write_text("[findings]\nsyscall-tax.share = 8%\n")


def checked(arguments, **options):
    result = ixstat(f"check --json --config {CONFIG} {arguments}", check=True, **options)
    return json.loads(result.stdout)["findings"]


class Findings(Case):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.scratch = servers.tmpfs(self.stack)
        load()

    def trace(self, job, name, half, sizes):
        """Runs it as that job. Returns the findings, and its directory."""
        members = cgroups.create(self.stack, f"{job}.scope") / "cgroup.procs"
        directory = prepare(self.scratch, name, *sizes)
        command = [*pair(name, half, *sizes), members]
        return findings(command, directory, "--config", CONFIG, timeout=PATIENCE), directory

    def assert_pair(self, name, sizes):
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
        for name, sizes in SOUND.items():
            with self.subTest(name):
                self.assertEqual(self.trace(f"fixed-{name}", name, "fixed", sizes)[0], [])

        found = checked("--job fixed-*," + ",".join(f"bad-{name}.scope" for name in SEEN_BY_CHECK))
        self.assertCountEqual([(finding["job"], finding["code"]) for finding in found],
                              [(f"bad-{name}.scope", name) for name in SEEN_BY_CHECK])
        losses = [finding["lost_ns"] for finding in found]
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

        gate = ixstat("check --job gate-* --fail-on reopen,small-writes")
        self.assertEqual(gate.returncode, 121)
        self.assertIn("ixstat run --job gate-writer.scope\n", gate.stdout)
        self.assertEqual(ixstat("check --job gate-* --fail-on reopen").returncode, 0)
        with self.assertRaises(subprocess.CalledProcessError) as failure:
            findings(pair("small-writes", "bad", 2000, 1), self.scratch, "--fail-on", "any")
        self.assertEqual(failure.exception.returncode, 121)


if __name__ == "__main__":
    tap.main()
