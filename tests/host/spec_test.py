#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Compares the netlink spec and the manual with the header, as a compiler reads it."""

import subprocess
import tempfile
import unittest

import jsonschema
import yaml

from lib import tap

SPEC = yaml.safe_load((tap.TOP / "Documentation/netlink/ixstat.yaml").read_text())
ATTRIBUTES = SPEC["attribute-sets"][0]["attributes"]
OPERATIONS = SPEC["operations"]["list"]


def from_header(statements):
    """The lines that these C statements print, split at tabs."""
    source = f'#include <stdio.h>\n#include "ixstat.h"\nint main(void) {{\n{statements}\n}}'
    with tempfile.TemporaryDirectory() as directory:
        program = f"{directory}/print"
        subprocess.run(["cc", "-xc", f"-I{tap.TOP}/include", "-o", program, "-"],
                       input=source, text=True, check=True)
        output = subprocess.check_output(program, text=True)
    return [tuple(line.split("\t")) for line in output.splitlines()]


def numbered(entries):
    value = 0
    for entry in entries:
        value = entry.get("value", value + 1)
        yield entry["name"].replace("-", "_"), str(value), entry


class Spec(unittest.TestCase):
    def test_fits_the_kernels_schema(self):
        schema = tap.TOP / "build/linux/Documentation/netlink/genetlink-legacy.yaml"
        jsonschema.Draft7Validator(yaml.safe_load(schema.read_text())).validate(SPEC)

    def test_name_and_version(self):
        header = from_header(r'printf("%s\t%d", IXSTAT_FAMILY_NAME, IXSTAT_VERSION);')
        self.assertEqual(header, [(SPEC["name"], str(SPEC["version"]))])

    def test_attributes(self):
        header = from_header(r"""
            #define FIELD(id, key, type) printf(#key "\t%d\t" #type "\n", IXSTAT_A_##id);
            #define COUNTER(id, key, ...) FIELD(id, key, U64)
            IXSTAT_FIELDS(FIELD) IXSTAT_COUNTERS(COUNTER)""")
        spec = [(key, value, entry["type"].upper()) for key, value, entry in numbered(ATTRIBUTES)]
        self.assertEqual(sorted(header, key=lambda attribute: int(attribute[1])), spec)

    def test_kinds(self):
        header = from_header(r"""
            #define KIND(id, name) printf(#name "\t%d\n", IXSTAT_KIND_##id);
            IXSTAT_KINDS(KIND)""")
        entries = SPEC["definitions"][0]["entries"]
        self.assertEqual(header, [(name, str(value)) for value, name in enumerate(entries)])

    def test_operations(self):
        spec = [(name, value) for name, value, _ in numbered(OPERATIONS)]
        prints = "".join(rf'printf("{name}\t%d\n", IXSTAT_CMD_{name.upper()});' for name, _ in spec)
        self.assertEqual(from_header(prints), spec)
        self.assertEqual((tap.TOP / "include/ixstat.h").read_text().count("IXSTAT_CMD_"), len(spec))

    def test_every_attribute_is_in_a_message(self):
        used = {"pad"} | {name for operation in OPERATIONS
                          for message in operation.get("dump", {}).values()
                          for name in message["attributes"]}
        self.assertEqual(used, {attribute["name"] for attribute in ATTRIBUTES})

    def test_the_manual_names_every_counter(self):
        manual = (tap.TOP / "Documentation/reference/module.md").read_text()
        keys = from_header("#define KEY(id, key, ...) puts(#key);\nIXSTAT_COUNTERS(KEY)")
        self.assertEqual([key for key, in keys if f"`{key}`" not in manual], [])


tap.main()
