"""deploy and the back end with other builds of llama.cpp than Debian's. Both have their CPU back end linked in."""
import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from engines import gguf_model, run
from llama_checks import LlamaChecks, distance, logits

ENGINES = Path(os.environ["RVVGEMM_ENGINES"])


class OtherBuilds(unittest.TestCase):
    def check(self, programs, sources, preload):
        model = gguf_model("Q8_0")
        with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, PATH=f"{programs}:{os.environ['PATH']}"):
            folder = Path(name) / "a space"
            print(run("rvvgemm-tune", "deploy", "--model", model, "--llama", sources, "--output", folder, "--budget", "30s",
                      "--tokens", "128,32").out, flush=True)
            self.assertEqual(json.loads((folder / "report.json").read_text())["deployment"]["loading"], "LD_PRELOAD")
            (Path(name) / "libggml-rvvgemm.so").symlink_to(folder / "lib/libggml-rvvgemm.so")
            got, err = logits(model, **{preload: f"{name}/libggml-rvvgemm.so"}, RVVGEMM_TAKE="all", RVVGEMM_PROFILE="1")
            LlamaChecks.assert_weights_are_ours(self, model, err)
            self.assertLess(distance(got, logits(model)[0]), 0.1)

    def test_conda_forges(self):
        self.check(ENGINES / "llama-conda/bin", ENGINES / "llama-conda/src", "LD_PRELOAD")

    def test_one_without_openmp(self):
        self.assertNotIn("omp", run("nm", "-Du", ENGINES / "ggml-threads/src/libggml-cpu.so").out.lower().replace("comp", ""))
        self.check(ENGINES / "ggml-threads/launchers", os.environ["LLAMA_SOURCE"], "LD_PRELOAD")
