"""The ggml back end in Debian's llama.cpp, on this machine."""
import re
import shutil
import subprocess
import unittest
from os import environ
from pathlib import Path

import gguf
import numpy

from engines import ADAPTER, BUILD, REPO, WORK, every_layer_matches, gguf_model, profile, run, text, tune, tuning_outcomes
from llama_checks import LlamaChecks, distance, logits


def perplexity(model, **environment):
    (WORK / "text.txt").write_text(" ".join(text().split()))
    err = run("llama-perplexity", "-m", model, "-f", WORK / "text.txt", "-c", 256, "--chunks", 16, "-lv", 4, **environment).err
    return float(re.search(r"Final estimate: PPL = ([\d.]+)", err)[1]), err


class Llama(LlamaChecks, unittest.TestCase):
    def test_perplexity_is_within_one_percent(self):
        """$KINDS may name other types of llama-quantize's."""
        for kind in environ.get("KINDS", "Q4_0 Q8_0 Q4_K_M").split():
            model = gguf_model(kind)
            stock, _ = perplexity(model)
            ours, err = perplexity(model, **ADAPTER, RVVGEMM_PROFILE="1")
            print(f"{kind}: perplexity {ours} with the adapter, {stock} without", flush=True)
            self.assert_weights_are_ours(model, err)
            self.assertLess(stock, 30, "the model was converted wrongly")
            self.assertAlmostEqual(ours / stock, 1, delta=0.01)

    def test_floats_give_the_same_logits(self):
        # ggml rounds the activations to the type of the weights, and we do not.
        for kind, tolerance in ("F32", 0.002), ("F16", 0.005), ("BF16", 0.04):
            self.assert_same_logits(gguf_model(kind), tolerance)

    def test_only_the_entry_points_are_exported(self):
        symbols = run("nm", "-D", "--defined-only", "--just-symbols", ADAPTER["GGML_BACKEND_PATH"]).out
        self.assertEqual(symbols.split(), ["ggml_backend_init", "ggml_backend_score"])


class AllThatItDidBefore(unittest.TestCase):
    def memory(self, *options, **environment):
        """In KiB, once it generates."""
        command = "llama-completion", "-m", gguf_model("Q8_0"), "-c", "256", "--ignore-eos", "-no-cnv", "-p", "a", *options
        with subprocess.Popen(command, env={**environ, **environment}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as engine:
            self.assertEqual(len(engine.stdout.read(40)), 40)
            status = Path(f"/proc/{engine.pid}/status").read_text()
            engine.kill()
        return {name: int(size) for name, size in re.findall(r"(Vm\w+):\s+(\d+)", status)}

    def test_the_weights_are_resident_once(self):
        stock, ours = self.memory(), self.memory(**ADAPTER)
        print(f"resident: {ours['VmRSS'] >> 10} MiB with the back end, {stock['VmRSS'] >> 10} without", flush=True)
        self.assertLess(ours["VmRSS"], 1.05 * stock["VmRSS"])
        self.assertEqual(ours["VmLck"], 0)

    def test_locked_weights_are_locked_once(self):
        """Without mmap the tied embedding, a fifth of this model, is there both plain and packed."""
        for mode, most in ("mlock", 1.25), ("mmap+mlock", 1.05):
            stock, ours = self.memory("--load-mode", mode), self.memory("--load-mode", mode, **ADAPTER)
            if stock["VmLck"] < 100 << 10:
                self.skipTest("this account may not lock that much")
            self.assertGreater(ours["VmLck"], 0.95 * stock["VmLck"], mode)
            self.assertLess(ours["VmRSS"], most * stock["VmRSS"], mode)

    def test_one_bad_scale_costs_only_its_weight(self):
        model = Path(shutil.copy(gguf_model("Q8_0", blocks=2), WORK / "bad-scale.gguf"))
        embedding, = (tensor for tensor in gguf.GGUFReader(model, "r+").tensors if tensor.name == "token_embd.weight")
        embedding.data[-1, :2] = 0xff
        (expected, _), (got, err) = logits(model), logits(model, **ADAPTER, RVVGEMM_PROFILE="1")
        self.assertIn("token_embd.weight is left to ggml", err)
        self.assertIn("attn_q", {row.layer for row in profile(err)})
        self.assertLess(distance(got[:-1], expected[:-1]), 0.05)

    def test_finetuning_gives_the_stock_weights(self):
        (WORK / "short.txt").write_text(" ".join(text().split())[:4000])
        model, trained = gguf_model("F32", blocks=2), []
        for environment in {}, ADAPTER:
            err = run("llama-finetune", "-m", model, "-f", WORK / "short.txt", "-c", 256, "-b", 256, "-ub", 256, "-epochs", 1,
                      "-fa", "off", "-lr", 0.001, "-o", WORK / "trained.gguf", "-lv", 4, **environment).err
            trained.append(self.first_ffn(WORK / "trained.gguf") - self.first_ffn(model))
        self.assertIn("RVVGEMM model buffer", err)
        self.assertLess(distance(trained[1], trained[0]), 0.05)

    def first_ffn(self, model):
        return next(numpy.array(tensor.data) for tensor in gguf.GGUFReader(model).tensors if tensor.name == "blk.0.ffn_up.weight")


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
        for environment, reason in [({"OTHER_GGML": "version"}, "the engine has 0.9.4"),
                                    ({"OTHER_GGML": "commit"}, "-DRVVGEMM_GGML_COMMIT=1234abc"),
                                    ({"OTHER_GGML": "structures"}, "other structures"),
                                    ({"RVVGEMM_TAKE": "q4_0"}, "RVVGEMM_TAKE can only be all")]:
            got, err = logits(self.model, **{**ADAPTER, **environment}, PRELOAD=f"{BUILD}/tests/engines/libother_ggml.so")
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
        self.assertIn("kernels; workers: 3\n", err)
        numpy.testing.assert_array_equal(got, self.untuned)
