#!/usr/bin/python3
"""The README's and the tutorials' commands work. tests/engines runs those that need llama.cpp."""
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from tutorial import REPO, follow


class Tutorials(unittest.TestCase):
    def test_the_readmes_first_command_prints_its_table(self):
        printed = follow("README.md", "Tune a layer")
        self.assertRegex(printed, r"(?s)Modelled, not measured.*qkv +prefill.*qkv +decode.*A request spends")

    def test_the_tile_races_default_and_is_built_in(self):
        printed = follow("docs/tutorials/tile.md")
        self.assertRegex(printed, r"(?s)fastest with ROWS=6, and then runs at 0\.[78].*B: waited for.*matrix_tile.S runs at 0\.9")
        self.assertIn("past the end of w", printed)
        self.assertRegex((REPO / "results/local/tile/mine.tuning").read_text(), " user 1 4 ")
        self.assertIn(b"rvvgemm_user_tile", (REPO / "build/with-my-tile/src/kernels/librvvgemm.a").read_bytes())

    def test_the_gate_passes_and_then_fails(self):
        self.assertRegex(follow("docs/tutorials/gate.md"), r"(?s)Passed: .*\*\*FAILED\*\*: 1 slower.*status 1.*Passed: ")

    def test_renewing_clears_a_failure_of_the_users_own_baseline(self):
        def status(*words):
            return subprocess.run(words, cwd=REPO, capture_output=True).returncode

        with tempfile.TemporaryDirectory() as folder:
            baseline = Path(folder) / "mine.json"
            status("scripts/run", "bench", "--m", "1", "--n", "64", "--k", "64", "--output", baseline)
            report = json.loads(baseline.read_text())
            result = report["results"][0]
            result.update(median_ns=result["median_ns"] / 2, samples_ns=[ns / 2 for ns in result["samples_ns"]])
            baseline.write_text(json.dumps(report))
            gate = ["scripts/gate", "--baselines", folder]
            self.assertEqual([status(*gate), status(*gate, "--renew"), status(*gate)], [1, 0, 0])
            self.assertEqual(list(Path(folder).iterdir()), [baseline])

    def test_each_script_answers_help_with_its_usage(self):
        for name in ["engines", "evidence", "gate", "install", "lint", "on-boards", "speed", "test"]:
            done = subprocess.run([REPO / "scripts" / name, "--help"], capture_output=True, text=True, check=True)
            self.assertRegex(done.stdout, f"^scripts/{name} ")


unittest.main()
