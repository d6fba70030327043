#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""make install and uninstall, less the module, which tests/system/packages covers."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from lib import product, tap

PROGRAM_FILES = {
    "bin/ixstat",
    "include/ixstat.h",
    "include/ixstat_trace.h",
    "lib/systemd/system/ixstat-record.service",
    "libexec/ixstat/slurm-epilog",
    "share/bash-completion/completions/ixstat",
    "share/doc/ixstat/README.md",
    "share/ixstat/dashboard.json",
    "share/ixstat/rules.yml",
    "share/man/man1/ixstat.1",
    "share/man/man4/ixstat.4",
}


def files(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir()}


class Install(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory(prefix="a space ")
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)

    def assert_nothing_left(self):
        self.assertEqual((files(self.root), list(self.root.rglob("*ixstat*"))), (set(), []))

    def check_program(self, prefix, *variables):
        product.make("install-program", *variables)
        self.assertLessEqual(PROGRAM_FILES, files(prefix))
        self.assertEqual(len(files(prefix)), len(files(self.root)))
        for name in files(prefix):
            mode = (prefix / name).stat().st_mode & 0o7777
            self.assertEqual(mode, 0o755 if name.startswith(("bin/", "libexec/")) else 0o644, name)
        self.assertIn(b"Usage:", subprocess.check_output([prefix / "bin/ixstat", "--help"]))
        self.assertRegex((prefix / "libexec/ixstat/slurm-epilog").read_text(),
                         r'(?m)^ixstat="/.*/bin/ixstat"$')
        product.make("uninstall-program", *variables)
        self.assert_nothing_left()

    def test_prefix(self):
        self.check_program(self.root / "opt", f"PREFIX={self.root}/opt")

    def test_destdir(self):
        self.check_program(self.root / "usr/local", f"DESTDIR={self.root}")

    def test_destdir_and_prefix(self):
        self.check_program(self.root / "usr", f"DESTDIR={self.root}", "PREFIX=/usr")

    def test_units_start_the_program_where_it_is_installed(self):
        product.make("install-program", f"DESTDIR={self.root}", "PREFIX=/opt/ix")
        starts = {re.search(r"(?m)^ExecStart=(\S+)", unit.read_text())[1]
                  for unit in self.root.rglob("*.service")}
        self.assertEqual(starts, {'"/opt/ix/bin/ixstat"'})

    def test_links_between_installed_pages_hold(self):
        product.make("install-program", f"DESTDIR={self.root}")
        for page in self.root.rglob("*.md"):
            for link in re.findall(r"\]\(([^):#]+\.(?:md|yaml))", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")

    def test_uninstall_takes_only_its_own(self):
        kernel = self.root / "headers"
        others = {"usr/local/bin/iostat", "usr/local/share/doc/ixstat/site-notes",
                  "lib/modules/9.9/updates/other.ko", "lib/modules/9.8/updates/ixstat.ko",
                  "headers/include/generated/utsrelease.h"}
        for name in *others, "lib/modules/9.9/updates/ixstat.ko.xz":
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text('#define UTS_RELEASE "9.9"\n')
        product.make("install-program", f"DESTDIR={self.root}")
        product.make("uninstall", f"DESTDIR={self.root}", f"KDIR={kernel}")
        self.assertEqual(files(self.root), others)

    def test_a_wrong_kdir_is_an_error(self):
        with self.assertRaisesRegex(AssertionError, "No kernel headers in /no/such"):
            product.make("install", f"DESTDIR={self.root}", "KDIR=/no/such")

    def test_dkms_gets_the_whole_source_and_the_release(self):
        source = self.root / f"usr/src/ixstat-{product.release()}"
        wanted = {f"{top}/{name}" for top in ("kmod", "include") for name in files(tap.TOP / top)
                  if name.endswith((".c", ".h")) and name != "compat/features.h"}
        product.make("install-dkms", f"DESTDIR={self.root}")
        self.assertLessEqual(wanted | {"Kbuild"}, files(source))
        self.assertIn(f'PACKAGE_VERSION="{product.release()}"', (source / "dkms.conf").read_text())
        product.make("uninstall-dkms", f"DESTDIR={self.root}")
        self.assert_nothing_left()


tap.main()
