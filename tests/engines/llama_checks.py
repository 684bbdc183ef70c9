"""What must hold in llama.cpp on every processor."""
import re
import tempfile
from pathlib import Path

import gguf
import numpy

from engines import ADAPTER, BUILD, profile, run
from seeded_models import GPT_OSS, QWEN3_MOE, seeded_model

PROMPT = "The capital of France is Paris, and the capital of Italy is"


def logits(model, *options, **environment):
    with tempfile.TemporaryDirectory() as folder:
        err = run("llama-debug", "-m", model, "-p", PROMPT, "-c", 256, "-t", 2, "--no-warmup", "--save-logits",
                  "--logits-output-dir", folder, "-lv", 4, *options, **environment).err
        return numpy.fromfile(Path(folder) / f"llamacpp-{model.stem}.bin", numpy.float32), err


def distance(got, expected):
    """The RMS of the difference, over the logits' standard deviation."""
    return float(numpy.sqrt(numpy.mean((got - expected) ** 2)) / numpy.std(expected))


class LlamaChecks:
    def assert_weights_are_ours(self, model, err):
        """Each matrix is in our memory, once, and each kind of layer ran on our kernels within ggml's own graph."""
        tensors = gguf.GGUFReader(model).tensors
        tied = "output.weight" not in {tensor.name for tensor in tensors}
        matrices = [tensor for tensor in tensors if len(tensor.shape) > 1 and tensor.name.endswith("weight")
                    and (tensor.name != "token_embd.weight" or tied)]
        held = float(re.findall(r"RVVGEMM model buffer size = +([\d.]+) MiB", err)[-1])
        padding = sum(-int(tensor.shape[1]) % 64 * tensor.n_bytes / tensor.shape[1] for tensor in matrices)  # last panels
        self.assertAlmostEqual(held, sum(tensor.n_bytes for tensor in matrices) / 2 ** 20, delta=0.01 + padding / 2 ** 20)
        self.assertEqual(set(re.findall(r"graph.*splits = (\d+)", err)), {"1"})
        self.assertEqual({row.layer for row in profile(err)} - {"(the rest)"},
                         {tensor.name.split(".")[-2] for tensor in matrices})

    def assert_same_logits(self, model, tolerance):
        expected, _ = logits(model)
        got, err = logits(model, **ADAPTER, RVVGEMM_PROFILE="1")
        print(f"{model.stem}: the logits differ by {distance(got, expected):.4f} of their spread", flush=True)
        self.assert_weights_are_ours(model, err)
        self.assertEqual(got.argmax(), expected.argmax())
        self.assertLess(distance(got, expected), tolerance)

    def test_mixtures_of_experts_give_the_same_logits(self):
        for sizes, kind in (QWEN3_MOE, "Q4_K_M"), (GPT_OSS, "MXFP4_MOE"):
            self.assert_same_logits(seeded_model(sizes, kind), 0.05)

    def test_no_logit_depends_on_the_batch(self):
        for kind in "Q3_K_M", "MXFP4_MOE":
            alone, together = (logits(seeded_model(QWEN3_MOE, kind), "-ub", width, **ADAPTER)[0] for width in (1, 4))
            numpy.testing.assert_array_equal(alone, together)

    def test_products_in_our_buffer_are_those_of_plain_ggml(self):
        out = run("llama-bench", "--version", GGML_BACKEND_PATH=f"{BUILD}/tests/engines/libin_ggml_test.so",
                  BACK_END=ADAPTER["GGML_BACKEND_PATH"], RVVGEMM_TAKE="all", OMP_WAIT_POLICY="passive").out
        self.assertIn("[  PASSED  ] 131 tests", out)

    def test_spacemits_code_is_the_rival_on_a_k3_and_not_on_a_k1(self):
        for chip in "k1", "k3":
            out = run("llama-bench", "--version", GGML_BACKEND_PATH=f"{BUILD}/tests/engines/libin_ggml_test.so",
                      BACK_END=ADAPTER["GGML_BACKEND_PATH"], GTEST_FILTER="SpacemitsCode.*",
                      PRELOAD=f"{BUILD}/tests/libfake_chip.so", FAKE_CHIP=chip).out
            self.assertIn("[  PASSED  ] 1 test", out)
