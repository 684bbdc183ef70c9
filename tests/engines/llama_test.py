"""The ggml back end in Debian's llama.cpp, on this machine."""
import re
import runpy
import unittest

import numpy

from engines import ADAPTER, BUILD, REPO, WORK, every_layer_matches, gguf_model, profile, run, text, tune, tuning_outcomes
from llama_checks import LlamaChecks, distance, logits


def perplexity(model, **environment):
    (WORK / "text.txt").write_text(" ".join(text().split()))
    err = run("llama-perplexity", "-m", model, "-f", WORK / "text.txt", "-c", 256, "--chunks", 16, "-lv", 4, **environment).err
    return float(re.search(r"Final estimate: PPL = ([\d.]+)", err)[1]), err


class Llama(LlamaChecks, unittest.TestCase):
    def test_ggmls_own_test_passes(self):
        self.assert_ggmls_own_test_passes(500)

    def test_perplexity_is_within_one_percent(self):
        for kind in "Q4_0", "Q8_0", "Q4_K_M":
            model = gguf_model(kind)
            stock, _ = perplexity(model)
            ours, err = perplexity(model, **ADAPTER, RVVGEMM_PROFILE="1")
            print(f"{kind}: perplexity {ours} with the adapter, {stock} without", flush=True)
            self.assert_weights_are_ours(model, err)
            self.assertLess(stock, 30, "the model was converted wrongly")
            self.assertAlmostEqual(ours / stock, 1, delta=0.01)

    def test_floats_give_the_same_logits(self):
        for kind, tolerance in ("F32", 0.002), ("F16", 0.005), ("BF16", 0.02):
            self.assert_same_logits(kind, tolerance)

    def test_weights_may_be_read_back_changed_and_viewed(self):
        self.assertIn("[  PASSED  ] 32 tests", run("beside-ggml", BUILD / "tests/engines/ggml_weights_test", **ADAPTER).out)

    def test_the_tutorial_generates_text_on_tuned_kernels(self):
        follow = runpy.run_path(REPO / "tests/docs/tutorial.py")["follow"]
        printed = follow("llama.md", MODEL=str(gguf_model("Q8_0")), RVVGEMM_TAKE="all")
        self.assertTrue(every_layer_matches(REPO / "results/local/model.tuning", printed), printed)
        self.assertIn("Paris", printed)

    def test_only_the_entry_points_are_exported(self):
        symbols = run("nm", "-D", "--defined-only", "--just-symbols", ADAPTER["GGML_BACKEND_PATH"]).out
        self.assertEqual(symbols.split(), ["ggml_backend_init", "ggml_backend_score"])


class Settings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.model = gguf_model("Q4_K_M", blocks=2)
        cls.stock, _ = logits(cls.model)
        cls.untuned, _ = logits(cls.model, **ADAPTER)
        cls.tuning = tune("llama", "--model", cls.model, "--budget", "8s", "--block-n", 48)

    def test_every_tuned_layer_matches_and_is_named_once(self):
        got, err = logits(self.model, **ADAPTER, RVVGEMM_TUNING=str(self.tuning))
        self.assertTrue(every_layer_matches(self.tuning, err), err)
        self.assertEqual(err.count("matches the tuning"), len(tuning_outcomes(err)))
        self.assertLess(distance(got, self.stock), 0.05)

    def test_the_tuned_kernel_runs_and_other_layers_fall_back(self):
        tuning = tune("llama-head", "--model", self.model, "--shape", "lm_head", "--trials", 2, "--method", "slabs")
        _, err = logits(self.model, **ADAPTER, RVVGEMM_TUNING=str(tuning), RVVGEMM_PROFILE="1")
        self.assertEqual([row.layer for row in profile(err) if "slabs" in row.kernel and row.phase == "decode"], ["token_embd"])
        self.assertEqual({shape for shape, said in tuning_outcomes(err).items() if said == {"matches the tuning"}},
                         {("q8_0", 49152, 576)})
        self.assertIn("as in attn_q: the tuning has no entry", err)

    def test_a_tuning_that_cannot_serve_gives_default_and_a_reason(self):
        (WORK / "cut.tuning").write_text(self.tuning.read_text()[:-40])
        for path, reason in [(WORK / "cut.tuning", "cut short or changed"), (WORK / "missing", "No such file"),
                             (WORK, "Is a directory"), (self.model, "no tuning file"),
                             (REPO / "tests/fixtures/released/2/qwen.tuning", "tuned on SpacemiT X60")]:
            got, err = logits(self.model, **ADAPTER, RVVGEMM_TUNING=str(path))
            self.assertEqual(err.count(reason), 1, path)
            numpy.testing.assert_array_equal(got, self.untuned)

    def test_it_declines_an_engine_that_it_does_not_fit(self):
        for environment, reason in [({"PRELOAD": f"{BUILD}/tests/engines/libother_ggml.so"}, "the engine has 0.9.4"),
                                    ({"PRELOAD": f"{BUILD}/tests/engines/libother_openmp.so"}, "another OpenMP runtime"),
                                    ({"RVVGEMM_TAKE": "q4_0"}, "RVVGEMM_TAKE can only be all")]:
            # The other runtime serves only one thread, and ggml packs weights for AMX on as many as OpenMP offers.
            got, err = logits(self.model, "-t", 1, **{**ADAPTER, **environment}, OMP_NUM_THREADS="1")
            self.assertIn(reason, err)
            self.assertNotIn("RVVGEMM model buffer", err)
            self.assertLess(distance(got, self.stock), 1e-3)

    def test_it_takes_only_what_it_says(self):
        _, err = logits(self.model, **{**ADAPTER, "RVVGEMM_TAKE": ""}, RVVGEMM_PROFILE="1")
        taken, left = re.search(r"takes (.*); leaves (.*) to ggml", err).groups()
        ran = {re.search(r"q\d_.", row.kernel)[0] for row in profile(err) if row.calls}
        self.assertEqual(ran, set(taken.split()) & {"q5_0", "q8_0", "q4_k", "q6_k"})
        self.assertIn("q6_k", left)

    def test_the_thread_count_is_the_engines_and_changes_no_bit(self):
        got, err = logits(self.model, "-t", 3, **ADAPTER, OMP_WAIT_POLICY="passive")
        self.assertIn("workers: 3, affinity left as it is; workers that use the matrix unit: 0", err)
        numpy.testing.assert_array_equal(got, self.untuned)
