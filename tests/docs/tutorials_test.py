#!/usr/bin/python3
"""The manual's links hold, and its tutorials work. tests/engines runs the one that needs llama.cpp."""
import re
import unittest

from tutorial import REPO, follow


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_every_link_has_its_file_and_heading(self):
        broken = []
        for page in [REPO / "README.md", *REPO.glob("docs/**/*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors_of(target)):
                    broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_the_tile_beats_default_and_is_built_in(self):
        printed = follow("tile.md")
        self.assertRegex(printed, r"fastest with ROWS=6, and then runs at 1\.0[3-9]")
        self.assertIn("past the end of w", printed)
        self.assertIn(" user 6 4 ", (REPO / "results/local/tile/tuned.tuning").read_text())
        self.assertIn(b"rvvgemm_user_tile", (REPO / "build/with-my-tile/src/kernels/librvvgemm.a").read_bytes())

    def test_the_gate_passes_and_then_fails(self):
        self.assertRegex(follow("gate.md"), r"(?s)Passed: .*\*\*FAILED\*\*: 1 slower.*status 1.*Passed: ")


unittest.main()
