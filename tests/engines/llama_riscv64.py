"""The ggml back end in Debian's llama.cpp for riscv64, under QEMU."""
import re
import unittest

from engines import ADAPTER, BUILD, gguf_model, profile, tune
from llama_checks import LlamaChecks, distance, logits


class Llama(LlamaChecks, unittest.TestCase):
    def test_ggmls_own_test_passes(self):
        """Its cases with 1000 channels or 100 rows and more take QEMU too long."""
        self.assert_ggmls_own_test_passes(250, "-p", r",m=\d{1,3},n=\d{1,2},")

    def test_a_short_prompt_gives_the_same_logits(self):
        for kind in "Q4_0", "Q8_0", "Q4_K_M":
            self.assert_same_logits(kind, 0.1)


class OnAK1(unittest.TestCase):
    """The matrix unit is emulated, which is slow, so the model has two blocks."""

    @classmethod
    def setUpClass(cls):
        cls.model = gguf_model("Q4_0", blocks=2)
        cls.stock, _ = logits(cls.model)

    def run_with(self, threads, **environment):
        got, err = logits(self.model, "-t", threads, GGML_BACKEND_PATH=ADAPTER["GGML_BACKEND_PATH"], RVVGEMM_PROFILE="1",
                          PRELOAD=f"{BUILD}/tests/engines/libfake_k1.so", OMP_WAIT_POLICY="passive", **environment)
        self.assertLess(distance(got, self.stock), 0.05)
        said = re.search(r"rvv kernels; workers: \d+, (.*); workers that use the matrix unit: (\d+)", err)
        pinned, used, main = re.search(r"fake K1: pinned to (..), matrix unit used on (..), main thread on (..)", err).groups()
        self.assertEqual(main, environment.get("FAKE_K1_CPUS", "ff"))
        self.assertEqual(any("matrix" in row.kernel or "ime" in row.kernel for row in profile(err)), used != "00")
        return said[1], int(said[2]), pinned, used

    def test_four_of_eight_workers_use_the_matrix_unit(self):
        self.assertEqual(self.run_with(8), ("pinned compact", 4, "ff", "0f"))

    def test_the_tunings_placement_is_followed(self):
        tuning = tune("k1-spread", "--simulate", "k1", "--model", self.model, "--shape", "k", "--m", 16, "--trials", 1,
                      "--threads", 4, "--placement", "spread")
        self.assertEqual(self.run_with(4, RVVGEMM_TUNING=str(tuning)), ("pinned spread", 2, "33", "03"))

    def test_the_users_own_affinity_stays(self):
        self.assertEqual(self.run_with(2, FAKE_K1_CPUS="f0"), ("affinity left as it is", 0, "00", "00"))
        self.assertEqual(self.run_with(2, FAKE_K1_CPUS="0f"), ("affinity left as it is", 2, "00", "0f"))
        self.assertEqual(self.run_with(2, OMP_PROC_BIND="false"), ("affinity left as it is", 0, "00", "00"))

    def test_the_unit_can_be_turned_off(self):
        self.assertEqual(self.run_with(2, RVVGEMM_IME="0"), ("pinned compact", 0, "03", "00"))
