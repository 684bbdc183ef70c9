#!/usr/bin/python3
"""peers_test.py TOOL: llama.cpp's own riscv64 kernels under --simulate, from Debian's sources of ggml."""
import json
import os
import platform
import subprocess
import sys
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator

REPO = Path(__file__).resolve().parents[2]
TOOL = Path(sys.argv.pop(1)).resolve()
SCHEMA = Draft202012Validator(json.loads((REPO / "docs/report.schema.json").read_text()))


def run(line, **environment):
    return subprocess.run([TOOL, *line.split()], env=os.environ | environment, capture_output=True, text=True)


def report_of(line):
    ended = run(line + " --simulate k1 --json")
    assert ended.returncode == 0, ended.stderr
    report = json.loads(ended.stdout)
    SCHEMA.validate(report)
    return report


def stock_of(line):
    return [result["baselines"]["ggml"] for result in report_of("bench --no-verify " + line)["results"]]


@unittest.skipIf(platform.machine() == "riscv64", "a board times its peers")
class Peers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        os.environ["LLAMA_SOURCE"] = subprocess.check_output(
            ["bash", "-euo", "pipefail", "-c", "source scripts/lib/build.sh; find_ggml_sources"], cwd=REPO, text=True).strip()

    def test_ggml_repacks_what_it_would_on_a_board_and_repeats_exactly(self):
        line = "--peer ggml --dtype q4_0,q6_k --m 16 --n 2048 --k 512"
        repacked, plain = stock_of(line)
        self.assertEqual([repacked["kernel"], plain["kernel"]], ["ggml_q4_0_cpu_repack", "ggml_q6_k_cpu"])
        self.assertLess(2 * repacked["median_ns"], plain["median_ns"])
        self.assertLess(repacked["range_ns"][0], repacked["median_ns"])
        self.assertEqual(stock_of(line), [repacked, plain])

    def test_ggml_slows_down_once_its_chunks_overflow_l2(self):
        small, large = (stock_of(f"--peer ggml --dtype q4_0 --m 32 --n {n} --k {k} --budget 1ms")[0]["median_ns"] / (n * k)
                        for n, k in ((4864, 896), (14336, 4096)))
        self.assertGreater(large, 1.5 * small)

    def test_ggml_takes_as_long_for_each_row_of_an_expert_and_we_do_not(self):
        line = "bench --peer ggml --dtype q4_0 --experts 2of8 --m 16,64 --n 256 --k 512 --budget 1ms"
        many, few = report_of(line)["results"]
        self.assertEqual([(one["routing"]["mean_rows"], one["verified"]) for one in (many, few)], [(16, True), (4, True)])
        self.assertGreater(many["baselines"]["ggml"]["median_ns"], 2.5 * few["baselines"]["ggml"]["median_ns"])
        self.assertLess(many["median_ns"], 2.5 * few["median_ns"])

    def test_the_vendors_code_runs_on_the_cores_with_the_unit(self):
        line = " --dtype q4_0 --m 64 --n 512 --k 512"
        self.assertEqual(stock_of("--peer ggml-ime" + line)[0]["config"]["threads"], 4)
        vendor, plain = (stock_of(f"--peer {peer} --threads 1" + line)[0]["median_ns"] for peer in ("ggml-ime", "ggml"))
        self.assertLess(1.3 * vendor, plain)

    def test_sweep_and_tune_have_the_times_of_bench(self):
        problem = "--peer ggml --dtype q4_0 --m 8 --n 256 --k 256"
        times = [stock_of(f"{problem} --threads {threads}")[0]["median_ns"] for threads in (1, 8)]
        swept = report_of(f"sweep {problem} --no-verify --vary threads=1,8")["results"]
        self.assertEqual([result["baselines"]["ggml"]["median_ns"] for result in swept], times)
        self.assertEqual(report_of(f"tune {problem} --trials 2")["results"][0]["baselines"]["ggml"]["median_ns"], times[1])

    def test_a_buyer_gets_the_ratio_which_falls_as_attention_grows(self):
        line = "model --model smollm2-135m --engine llama.cpp --peer ggml --dtype q4_0 --tokens 32,1 --trials 0"
        (stock, ours), (_, later) = (report_of(f"{line} --context {context}")["passes"] for context in (64, 4096))
        self.assertEqual([stock["config"], ours["config"]], ["ggml", "default"])
        self.assertEqual(stock["prefill"]["rest"], ours["prefill"]["rest"])
        ratio = ours["prefill"]["engine_speed_up"]
        self.assertAlmostEqual(ratio, ours["prefill"]["engine_tokens_per_s"] / stock["prefill"]["engine_tokens_per_s"])
        low, high = ours["prefill"]["engine_speed_up_range"]
        self.assertTrue(low < ratio < high)
        self.assertLess(abs(later["prefill"]["engine_speed_up"] - 1), abs(ratio - 1))

    def test_what_cannot_be_modelled_is_named(self):
        for line, environment, words in (("--peer openblas --dtype fp32 --simulate k1", {}, "cannot go with --simulate"),
                                         ("--peer ggml-ime --dtype q4_0", {}, "needs --simulate k1"),
                                         ("--peer ggml --dtype w8a8 --simulate k1", {}, "ggml has no w8a8"),
                                         ("--peer ggml --dtype q4_0 --simulate k1", {"LLAMA_SOURCE": ""}, "With --llama")):
            ended = run("bench --m 8 --n 64 --k 64 " + line, **environment)
            self.assertEqual(ended.returncode, 2, line)
            self.assertIn(words, ended.stderr)


if __name__ == "__main__":
    unittest.main()
