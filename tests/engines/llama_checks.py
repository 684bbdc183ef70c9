"""What must hold in llama.cpp on every processor."""
import re
import tempfile
from pathlib import Path

import gguf
import numpy

from engines import ADAPTER, gguf_model, profile, run

PROMPT = "The capital of France is Paris, and the capital of Italy is"
FORMATS = {"f32", "f16", "bf16", "q4_0", "q5_0", "q8_0", "q4_K", "q6_K"}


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
        """Each matrix is in our memory, once, and each kind of layer ran on our kernels."""
        matrices = [tensor for tensor in gguf.GGUFReader(model).tensors if len(tensor.shape) == 2]
        held = float(re.search(r"RVVGEMM model buffer size = +([\d.]+) MiB", err)[1])
        self.assertAlmostEqual(held, sum(tensor.n_bytes for tensor in matrices) / 2 ** 20, delta=0.01)
        self.assertEqual({row.layer for row in profile(err)} - {"(the rest)"},
                         {tensor.name.split(".")[-2] for tensor in matrices})

    def assert_same_logits(self, kind, tolerance):
        model = gguf_model(kind)
        expected, _ = logits(model)
        got, err = logits(model, **ADAPTER, RVVGEMM_PROFILE="1")
        print(f"{kind}: the logits differ by {distance(got, expected):.4f} of their spread", flush=True)
        self.assert_weights_are_ours(model, err)
        self.assertEqual(got.argmax(), expected.argmax())
        self.assertLess(distance(got, expected), tolerance)

    def assert_ggmls_own_test_passes(self, least_cases, *options):
        out = run("test-backend-ops", "test", "-b", "RVVGEMM", "-o", "MUL_MAT", *options, **ADAPTER,
                  OMP_WAIT_POLICY="passive").out
        passed = re.findall(r"MUL_MAT\(type_a=(\w+),.*OK", out)
        print(f"{len(passed)} cases of MUL_MAT ran on our back end", flush=True)
        self.assertIn(f"{len(passed)}/{len(passed)} tests passed", out)
        self.assertEqual(set(passed), FORMATS)
        self.assertGreaterEqual(len(passed), least_cases)
