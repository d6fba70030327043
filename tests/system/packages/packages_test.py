#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The packages, from building them to removing them. Logs stay in build/tests."""

import functools
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from lib import tap

PACKAGES = tap.TOP / "build/packages"
KERNEL = "6.12"


def run(*command, cwd=tap.TOP):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert not result.returncode, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout.strip()


def stray_files():
    return [line for line in run("git", "status", "--short", "--ignored").splitlines()
            if line != "!! build/"] + sorted(tap.TOP.parent.glob("ixstat*"))


@functools.cache
def built(target, *arguments):
    before = stray_files()
    run("make", target, *arguments)
    assert stray_files() == before, f"make {target} wrote outside build/"
    return PACKAGES


def debs():
    return list(built("deb").glob("*.deb"))


def rpms():
    return [path for path in built("rpm", "RPMFLAGS=--nodeps").glob("*.rpm")
            if path.suffixes[-2] != ".src"]


def tarball():
    return next(built("dist").glob("*.tar.gz"))


class Building(unittest.TestCase):
    def test_lintian_finds_nothing(self):
        built("deb")
        self.assertEqual(run("lintian", "--fail-on", "error,warning",
                             *tap.TOP.glob("build/deb/*.changes")), "")

    def test_a_fresh_clone_gives_the_same_source(self):
        if run("git", "status", "--short"):
            self.skipTest("the working tree has changes that a clone would lack")
        with tempfile.TemporaryDirectory() as clone:
            run("git", "clone", tap.TOP, clone)
            run("make", "dist", cwd=clone)
            run("cmp", tarball(), Path(clone, tarball().relative_to(tap.TOP)))


class Installing(unittest.TestCase):
    def lifecycle(self, route, files, in_guest=False):
        if not in_guest and os.geteuid():
            self.skipTest("an overlay outside a guest needs root")
        tools = Path(run("tests/system/packages/tools")).glob("*.deb")
        command = ["tests/system/packages/overlay", run("tests/tools/setup/kernel", KERNEL),
                   f"./lifecycle {route}", "tests/system/packages/lifecycle", *map(str, [*files, *tools])]
        if in_guest:
            command = ["tests/tools/guest/run", "-k", KERNEL, "-c", "1", "-t", "3600", shlex.join(command)]
        log = tap.TOP / f"build/tests/package-{route}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("w") as file:
            status = subprocess.run(command, cwd=tap.TOP, stdout=file, stderr=file).returncode
        output = log.read_text(errors="replace")
        self.assertTrue(status == 0 and "Nothing is left." in output, output[-4000:])
        self.assertEqual("Average:" in output, in_guest)

    def test_deb_in_a_guest(self):
        self.lifecycle("deb", debs(), in_guest=True)

    def test_rpm(self):
        self.lifecycle("rpm", rpms())

    def test_make_install_keeps_a_signature(self):
        self.lifecycle("make", [tarball()])

    def test_make_install_dkms(self):
        self.lifecycle("dkms", [tarball()])


shutil.rmtree(PACKAGES, ignore_errors=True)
tap.main()
