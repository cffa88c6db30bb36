#!/usr/bin/env python3
"""The manual's examples print what it shows, and its links lead somewhere. Usage: manual_test.py PROGRAM

In a `console` block, a line that starts with `$ ` is run by bash. The lines under it must be among those that it
prints, in that order; `...` stands for what is left out. A page's examples share a folder that has `tests/data`,
`examples` and `dumps`.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from recordings import PROGRAM, main

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    for language, block in BLOCK.findall(page.read_text()):
        if language == "console":
            for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, *shown = example.splitlines()
                yield command, [line for line in shown if line.strip() not in ("", "...")]


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


class Manual(unittest.TestCase):
    def test_examples_print_what_is_shown(self):
        environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        lines = 0
        for page in PAGES:
            with tempfile.TemporaryDirectory() as folder:
                for source, name in [("tests/data",) * 2, ("examples",) * 2, ("tests/data/stand_in/dumps", "dumps")]:
                    shutil.copytree(ROOT / source, Path(folder, name))
                for command, shown in examples(page):
                    done = subprocess.run(
                        ["bash", "-c", command], cwd=folder, env=environment, text=True, check=False,
                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                    )
                    with self.subTest(page=page.name, command=command):
                        self.assertTrue(shown or done.returncode == 0, done.stdout)
                        printed = iter(done.stdout.splitlines())
                        for line in shown:
                            self.assertTrue(line in printed, f"it did not print\n{line}\nbut\n{done.stdout}")
                    lines += len(shown)
        self.assertGreater(lines, 10)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target.name, anchor=anchor):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_lists_every_page(self):
        self.assertEqual(set(ROOT.glob("docs/*.md")) - {target for target, _ in links(ROOT / "README.md")}, set())


if __name__ == "__main__":
    main()
