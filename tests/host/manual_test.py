#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Every link in the manual, and every mention of one of its pages, leads somewhere."""

import re
import unittest

from lib import tap

README = tap.TOP / "README.md"
PAGES = [README, *(page for page in (tap.TOP / "Documentation").rglob("*.md")
                   if page.parent.name != "man")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """One for each heading, spelt as GitHub spells it."""
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))]


def links(page):
    """The file and the anchor of each relative link."""
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page))]


class Manual(unittest.TestCase):
    def test_every_link_and_anchor_resolves(self):
        for page in PAGES:
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target.name, anchor=anchor):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertEqual(anchors(target).count(anchor), 1)

    def test_the_readme_leads_to_every_page(self):
        self.assertEqual(set(PAGES) - {target for target, _ in links(README)}, {README})

    def test_the_picture_of_the_layers_matches_the_tree(self):
        page = (tap.TOP / "Documentation/architecture.md").read_text()
        drawn = dict(re.findall(r"(?m)^(\w+)/\n((?:  .*\n)+)", page))
        self.assertEqual(list(drawn), ["kmod", "user", "tests"])
        for top, lines in drawn.items():
            found = [path.name for path in (tap.TOP / top).iterdir()
                     if path.suffix == ".c" or path.is_dir() and any(path.iterdir())]
            self.assertCountEqual([line.split()[0].rstrip("/") for line in lines.splitlines()], found)

    def test_the_pages_that_the_source_names_exist(self):
        named = {name for folder in ("include", "kmod", "packaging", "tests", "user")
                 for path in (tap.TOP / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"
                 for name in re.findall(rb"Documentation/[\w/-]+\.md", path.read_bytes())}
        self.assertTrue(named)
        self.assertEqual([name for name in named if not (tap.TOP / name.decode()).exists()], [])

    def test_the_source_files_that_the_manual_names_exist(self):
        for page in PAGES:
            for name in re.findall(r"(?<![\w/.-])(?:tests|kmod|user|include)/[\w/.-]*\w", page.read_text()):
                self.assertTrue((tap.TOP / name).exists(), f"{page.name}: {name}")


tap.main()
