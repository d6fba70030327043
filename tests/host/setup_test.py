#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The guest runner must fail when it should, and set-up must say what it lacks."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from lib import tap


def guest(command, *options):
    return subprocess.run([tap.TOP / "tests/tools/guest/run", "-c", "1", *options, command],
                          capture_output=True, text=True, errors="replace")


class Runner(unittest.TestCase):
    def test_passes_on_output_and_status(self):
        result = guest("echo out; echo err >&2; exit 7")
        self.assertEqual((result.returncode, result.stdout), (7, "out\nerr\n"))

    def test_fails_on_a_kernel_warning(self):
        result = guest("echo '<4>WARNING: made up' >/dev/kmsg")
        self.assertEqual(result.returncode, 99)
        self.assertIn("WARNING: made up", result.stderr)

    def test_fails_on_a_taint(self):
        result = guest("echo 512 >/proc/sys/kernel/tainted")
        self.assertEqual(result.returncode, 99)
        self.assertIn("tainted: 512", result.stderr)

    def test_fails_without_the_token(self):
        # stty waits for the output to drain.
        result = guest("echo started; stty -opost <&1; /run/busybox poweroff -f")
        self.assertEqual((result.returncode, result.stdout), (99, "started\n"))

    def test_fails_when_time_is_up(self):
        self.assertEqual(guest("sleep 600", "-t", "2").returncode, 99)


class Packages(unittest.TestCase):
    def test_another_distribution_is_told_what_to_install(self):
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "os-release").write_text('ID=fedora\nVERSION_ID="42"\n')
            os.symlink("/bin/grep", f"{directory}/grep")
            result = subprocess.run([tap.TOP / "tests/tools/setup/packages", "guest"], text=True,
                                    env={"PATH": directory, "OS_RELEASE": f"{directory}/os-release"},
                                    capture_output=True)
        self.assertEqual(result.returncode, 1)
        self.assertIn("qemu-system-x86_64 (Debian's qemu-system-x86)", result.stderr)
        self.assertNotIn("Installing", result.stderr)


tap.main()
