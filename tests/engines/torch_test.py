"""rvvgemm.optimize on a real model, and on small ones."""
import copy
import os
import sys
import tempfile
import unittest
import weakref
from pathlib import Path

import gguf
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import rvvgemm
from engines import MODEL, REPO, every_layer_matches, run, text, tune

TOKENIZER = AutoTokenizer.from_pretrained(MODEL)
TOKENS = TOKENIZER(" ".join(text().split()[:1500]), return_tensors="pt").input_ids[0, :1024].view(4, 256)


def load():
    return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)


@torch.no_grad()
def perplexity(model):
    return float(model(TOKENS, labels=TOKENS).loss.exp())


def rounded(weight, dtype):
    if dtype.startswith("q"):
        kind = gguf.GGMLQuantizationType[dtype.upper()]
        return torch.from_numpy(gguf.dequantize(gguf.quantize(weight.numpy(), kind), kind))
    groups, most = (weight.split(128, dim=1), 7) if dtype == "w4a8" else ([weight], 127)
    scales = [group.abs().amax(1, keepdim=True) / most for group in groups]
    return torch.cat([(group / scale).round() * scale for group, scale in zip(groups, scales)], dim=1)


def with_rounded_weights(dtype):
    model = load()
    for module in model.modules():
        if isinstance(module, torch.nn.Linear):
            module.weight = torch.nn.Parameter(rounded(module.weight.detach(), dtype))
    return model


def small():
    torch.manual_seed(1)
    return torch.nn.Sequential(torch.nn.Linear(64, 40), torch.nn.ReLU(), torch.nn.Linear(40, 8))


class RealModel(unittest.TestCase):
    def test_fp32_generates_the_same_text_and_the_tied_head_is_replaced(self):
        model = load()
        prompt = TOKENIZER("The three primary colours are", return_tensors="pt")
        expected = model.generate(**prompt, min_new_tokens=48, max_new_tokens=48, do_sample=False)
        embedding = model.get_input_embeddings().weight.detach().clone()
        original = weakref.ref(model.model.layers[0].mlp.up_proj.weight.untyped_storage())
        report = rvvgemm.optimize(model)
        self.assertEqual((len(report.replaced), report.replaced["lm_head"], report.left), (7 * 30 + 1, "fp32", {}))
        self.assertEqual(report.held, [])
        self.assertIsNone(original())
        self.assertEqual(model.generate(**prompt, min_new_tokens=48, max_new_tokens=48, do_sample=False).tolist(),
                         expected.tolist())
        self.assertTrue(torch.equal(model.get_input_embeddings().weight, embedding))

    def test_perplexity_of_each_dtype(self):
        stock = perplexity(load())
        print(f"stock: perplexity {stock:.3f}", flush=True)
        # What is left is the quantising of the activations, which W8A8 does with one scale for a whole row.
        for dtype, tolerance in {"fp32": 1e-4, "bf16": 1e-4, "fp16": 1e-4, "q8_0": 0.02, "q5_0": 0.02, "q4_0": 0.02,
                                 "w4a8": 0.05, "w8a8": 0.15}.items():
            model = load()
            self.assertEqual(set(rvvgemm.optimize(model, dtype, verbose=False).replaced.values()), {dtype})
            ours, expected = perplexity(model), stock if "f" in dtype else perplexity(with_rounded_weights(dtype))
            print(f"{dtype}: perplexity {ours:.3f}, and {expected:.3f} for PyTorch on the same weights", flush=True)
            self.assertAlmostEqual(ours / expected, 1, delta=tolerance, msg=dtype)

    def test_every_tuned_layer_matches(self):
        tuning = tune("torch", "--model", MODEL, "--engine", "torch", "--dtype", "w4a8", "--head-dtype", "q8_0",
                      "--budget", "8s")
        err = run(sys.executable, "-c", f"""
import rvvgemm, torch, transformers
model = transformers.AutoModelForCausalLM.from_pretrained({str(MODEL)!r})
rvvgemm.optimize(model, "w4a8", head_dtype="q8_0")
model.generate(torch.arange(64)[None], max_new_tokens=2)""", RVVGEMM_TUNING=str(tuning)).err
        self.assertTrue(every_layer_matches(tuning, err), err)


class SmallModels(unittest.TestCase):
    def test_what_cannot_be_replaced_is_left_with_the_reason(self):
        model = torch.nn.ModuleDict({name: torch.nn.Linear(64, 8) for name in (
            "fine", "twin", "nan", "hooked", "skipped", "wide", "normed", "owner", "borrower")})
        model.update({"odd": torch.nn.Linear(40, 8), "again": model["fine"], "attention": torch.nn.MultiheadAttention(64, 2),
                      "lazy": torch.nn.LazyLinear(8), "convolution": torch.nn.Conv1d(4, 4, 3)})
        model.experts = torch.nn.Parameter(torch.ones(4, 8, 64))
        model["twin"].weight = model["fine"].weight
        model["borrower"].weight.data = model["owner"].weight.data[4:]
        model["nan"].weight.data[3, 3] = torch.nan
        model["hooked"].weight.register_hook(lambda _: None)
        model["wide"].double()
        torch.nn.utils.parametrizations.weight_norm(model["normed"])
        report = rvvgemm.optimize(model, "Q4_0", skip=["skipped"], verbose=False)
        self.assertEqual(report.replaced, dict.fromkeys(["fine", "twin", "attention.out_proj"], "q4_0"))
        self.assertIs(model["twin"].weight, model["fine"].weight)
        reasons = {"nan": "NaN", "hooked": "hooks", "skipped": "as asked", "wide": "float64", "odd": "multiple",
                   "normed": "computed", "owner": "shares memory", "borrower": "shares memory", "lazy": "Uninitialized",
                   "attention.in_proj_weight": "outside a linear layer", "experts": "fused experts"}
        self.assertEqual(report.left.keys(), reasons.keys())
        for name, reason in reasons.items():
            self.assertIn(reason, report.left[name])

    def test_a_second_call_keeps_a_dtype_unless_it_names_another(self):
        model = small()
        for asked, dtype in ("w8a8", "w8a8"), (None, "w8a8"), ("fp16", "fp16"):
            self.assertEqual(rvvgemm.optimize(model, asked, verbose=False).replaced, {"0": dtype, "2": dtype})

    def test_a_bad_option_changes_nothing(self):
        model = small()
        for options, words in ({"dtype": "q4_k"}, "choose from fp32"), ({"dtype": "w4a8", "group_size": 48}, "group_size"):
            self.assertRaisesRegex(ValueError, words, rvvgemm.optimize, model, **options)
        self.assertIs(type(model[0].weight), torch.nn.Parameter)

    @torch.no_grad()
    def test_activations_may_have_any_shape_stride_and_float_type(self):
        linear = small()[0]
        packed = rvvgemm.PackedLinear(linear, "fp32")
        for x in torch.randn(64), torch.randn(0, 64), torch.randn(64, 5).T, torch.randn(2, 3, 64).bfloat16():
            torch.testing.assert_close(packed(x), linear(x.float()).to(x.dtype))
        for x, words in (torch.randn(2, 32), r"\[..., 64\]"), (torch.ones(2, 64).int(), "dtype"):
            self.assertRaisesRegex(RuntimeError, words, packed, x)


class Families(unittest.TestCase):
    def test_a_sample_gives_the_stock_logits(self):
        sample = "gpt2 falcon mamba jamba rwkv mixtral gpt_oss deepseek_v3 gemma3_text bloom".split()
        out = run(sys.executable, REPO / "scripts/check-optimize", *sample).out
        self.assertIn(f"{len(sample)} families: {len(sample)} right", out)

    @torch.no_grad()
    def test_transformers_can_save_resize_and_compile(self):
        tokens = torch.arange(9)[None]
        for kind, sizes, layers in [("gpt2", {"n_embd": 64, "n_head": 2}, 4 * 2 + 1),
                                    ("rwkv", {"hidden_size": 64, "rescale_every": 1}, 7 * 2 + 1)]:
            config = AutoConfig.for_model(kind, vocab_size=96, num_hidden_layers=2, **sizes)
            stock = AutoModelForCausalLM.from_config(config).eval()
            for weight in stock.parameters():
                weight.normal_(std=0.1)
            ours = copy.deepcopy(stock)
            self.assertEqual(len(rvvgemm.optimize(ours, verbose=False).replaced), layers)
            with tempfile.TemporaryDirectory() as folder:
                ours.save_pretrained(folder)
                torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(folder).state_dict(), stock.state_dict(),
                                           rtol=0, atol=0)
            for model in stock, ours:
                torch.manual_seed(1)
                model.resize_token_embeddings(100, mean_resizing=False)
            for model in torch.compile(ours, fullgraph=True, backend="aot_eager"), ours:
                torch.testing.assert_close(model(tokens, use_cache=False).logits, stock(tokens).logits)


class InstalledSglKernel(unittest.TestCase):
    def output(self, package, code):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sgl_kernel.py").write_text(f"""import torch
library = torch.library.Library("sgl_kernel", "FRAGMENT")
library.define("weight_packed_linear(Tensor mat1, Tensor mat2, Tensor? bias, bool is_vnni) -> Tensor")
{package}""")
            return run(sys.executable, "-c",
                       f"import rvvgemm, torch; ops, x = torch.ops.sgl_kernel, torch.ones(1, 8).half(); {code}",
                       PYTHONPATH=folder + os.pathsep + os.environ["PYTHONPATH"]).out

    def test_its_schemas_are_kept(self):
        self.assertEqual(self.output("", "print(ops.weight_packed_linear(x, x, None, is_vnni=False).item())"), "8.0\n")

    def test_its_x86_operators_are_neither_replaced_nor_mixed_with_ours(self):
        out = self.output('library.impl("weight_packed_linear", lambda x, *_: -x.sum(), "CPU")',
                          'print(ops.weight_packed_linear(x, x, None, False).item(), hasattr(ops, "convert_weight_packed"))')
        self.assertEqual(out, "-8.0 False\n")

    def test_one_that_cannot_be_imported_does_not_stop_optimize(self):
        self.assertEqual(self.output('raise ImportError("no CUDA")', "print(rvvgemm.optimize(torch.nn.Linear(8, 8)).replaced)"),
                         "{'': 'fp32'}\n")
