#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The command line, up to where it would need the module."""

import random
import subprocess
import tempfile
import unittest

from lib import tap
from lib.waiting import PATIENCE

MISTAKES = {
    "--bogus": "'--bogus'",
    "-ax": "'-x'",
    "--json=1": "'--json=1'",
    "--by": "--by needs a value",
    "-P": "-P needs a value",
    "--by planet": "'planet'",
    "-P 3-1": "'3-1'",
    "-P 1,,2": "'1,,2'",
    "-P 1-": "'1-'",
    "-P -1": "'-1'",
    "-p 12x": "'12x'",
    "-p 4294967296": "'4294967296'",
    "-u no-such-user": "'no-such-user'",
    "-C (": "-C '('",
    "-C a -C b": "once",
    "-o csw,colour": "'colour'",
    "-o csw,csw": "twice",
    "-o pid": "--by cpu has no column 'pid'",
    "-o read_bytes": "--by cpu has no column 'read_bytes'",
    "--by command -o pid": "--by command has no column 'pid'",
    "--by process -o tid": "--by process has no column 'tid'",
    "--by task --sort read_sizes": "histogram",
    "--sort csw,icsw": "one column",
    "--top 0": "--top",
    "--top 99999999999999999999": "--top",
    "--by cpu -p 1": "-p does not apply",
    "--by task -P 1": "-P does not apply",
    "--by job,job": "'job,job'",
    "--by job,": "'job,'",
    "--by task,mount": "'task,mount'",
    "--by job -p 1": "-p does not apply to --by job",
    "--by user -C x": "-C does not apply to --by user",
    "--by cpu --job 7": "--job does not apply",
    "--by task --mount nfs": "try --by job,mount",
    "--job 7,,8": "'7,,8'",
    "--mount=": "--mount takes",
    "--by mount -o csw": "--by mount has no column 'csw'",
    "--by job -o mount": "--by job has no column 'mount'",
    "--by syscall -p 1,2": "one pid",
    "--by syscall -u 0": "-u does not apply",
    "--by cpu --sizes": "--sizes does not apply",
    "--json --csv": "one of",
    "0": "interval",
    "0.001": "interval",
    "1,5": "'1,5'",
    "1e3": "'1e3'",
    "1.2.3": "'1.2.3'",
    "nan": "'nan'",
    "-- -1": "'-1'",
    "1 0": "count",
    "1 2.5": "'2.5'",
    "1 2 3": "'3'",
}

BAD_CONFIGS = {
    b"grid = /(x)\n": ":1: 'grid' is in no section",
    b"[jobs]\n\n# why\nnonsense\n": ":4: expected",
    b"[jobs\n": ":1: expected",
    b"[jobs]\r\ngrid = /job_(\r\n": ":2: grid: Unmatched",
    b"[jobs]\ngrid = /job_[0-9]+\n": ":2: grid: the pattern needs (parentheses)",
    b"[jobs]\n\x1b[2J = (x)\n": ":2: a name must be one word",
    b"[jobs]\ngrid = (" + b"x" * 9000 + b")\n": ":2: the line is longer",
    b"[jobs]\rgrid = (x)\r": ":1: lines must end in LF",
    "[jobs]\n".encode("utf-16"): ":1: this is not UTF-8",
}


def ixstat(*arguments):
    return subprocess.run([tap.TOP / "ixstat", *arguments], capture_output=True, timeout=PATIENCE,
                          env={"LC_ALL": "C"})


class Usage(unittest.TestCase):
    def assert_refused(self, result):
        self.assertEqual((result.returncode, result.stdout), (2, b""))
        self.assertRegex(result.stderr, rb"\Aixstat: [ -~]{10,130}\n\Z")

    def test_a_mistake_gets_one_line_that_names_it(self):
        for arguments, cause in MISTAKES.items():
            with self.subTest(arguments):
                result = ixstat(*arguments.split())
                self.assert_refused(result)
                self.assertIn(cause, result.stderr.decode())

    def test_hostile_words_stay_one_line_of_text(self):
        chance = random.Random(1)
        for _ in range(200):
            word = b"\x1b" + bytes(chance.choices(range(1, 256), k=chance.randrange(200)))
            before = chance.choice([b"--", b"-P", b"-p", b"-u", b"-o", b"--by=", b"--top=", b""])
            with self.subTest(before + word):
                self.assert_refused(ixstat(before + word))

    def test_a_bad_config_names_file_line_and_cause(self):
        for text, cause in BAD_CONFIGS.items():
            with self.subTest(text[:40]), tempfile.NamedTemporaryFile(buffering=0) as file:
                file.write(text)
                result = ixstat("--config", file.name)
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, rb"\Aixstat: [ -~]+\n\Z")
                self.assertIn(file.name + cause, result.stderr.decode())

    def test_each_time_and_size_takes_every_spelling(self):
        times, sizes = ["90", "1.5m", "2 hours", "250ms", "1D"], ["64M", "16MiB", "2048 KiB"]
        for command, values in {"run --duration": times, "run --linger": times, "serve --linger": times,
                                "record --rotate-age": times, "record --rotate-size": sizes,
                                "run --buffer": sizes, "diff --least": times + sizes}.items():
            for value in values:
                with self.subTest(f"{command} {value}"):
                    self.assertEqual(ixstat(*command.split(), value, "--help").returncode, 0)
            self.assert_refused(ixstat(*command.split(), "5x", "--help"))

    def test_a_config_that_cannot_be_read(self):
        for path, cause in ("/no/such.conf", b"No such file"), ("/", b"Is a directory"):
            self.assertIn(f"{path}: ".encode() + cause, ixstat("--config", path).stderr)

    def test_help_fits_the_screen_and_defines_the_columns(self):
        result = ixstat("--help")
        lines = result.stdout.decode().splitlines()
        self.assertEqual(result.returncode, 0)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertIn("Examples:", lines)
        for key in "cpu tid pid comm job mount herd_size csw icsw xcal small_writes write_sizes".split():
            self.assertRegex(result.stdout.decode(), rf"(?m)^  \S+ +{key} +\S+ ")


tap.main()
