"""SGLang's operators through torch.ops. It needs PyTorch alone, so that it runs on riscv64 too."""
import json
import os
import re
import unittest
from pathlib import Path

import torch

import rvvgemm

OPS = torch.ops.sgl_kernel
VECTORS = sorted((Path(__file__).parents[1] / "fixtures/sglang").glob("*.json"))
DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32, "int8": torch.int8, "uint8": torch.uint8,
          "int32": torch.int32}


def tensor_of(stored):
    return torch.frombuffer(bytearray.fromhex(stored["hex"]), dtype=DTYPES[stored["dtype"]]).view(stored["shape"])


class Operators(unittest.TestCase):
    def test_sglangs_vectors(self):
        ran = set()
        for path in VECTORS:
            vector = json.loads(path.read_text())
            operator = getattr(OPS, vector["op"]).default
            given = {name: DTYPES.get(value, value) for name, value in vector["params"].items()}
            given.update({name: tensor_of(stored) for name, stored in vector["inputs"].items()})
            results = operator(*[given.get(argument.name) for argument in operator._schema.arguments])
            results = results if isinstance(results, tuple) else [results]
            names = {"per_token_quant_int8_cpu": ["Aq", "As"]}.get(vector["op"], sorted(vector["outputs"]))
            for got, name in zip(results, names, strict=True):
                expected = tensor_of(vector["outputs"][name])
                # SGLang truncates where we round, and sums in another order. All else is exact.
                exact = name != "out"
                torch.testing.assert_close(got, expected, rtol=0 if exact else 2 * torch.finfo(expected.dtype).eps,
                                           atol=0 if exact else 1e-5, msg=lambda text: f"{path.name}: {text}")
            ran.add(vector["op"])
        self.assertEqual(len(ran), 7)

    def test_a_packed_weight_outlives_its_source_and_rows_may_be_apart(self):
        torch.manual_seed(1)
        weight, x = torch.randn(128, 96).bfloat16(), torch.randn(5, 200).bfloat16()[:, :96]
        expected = (x.float() @ weight.float().T).bfloat16()
        packed = torch.nn.Parameter(OPS.convert_weight_packed(weight), requires_grad=False)
        weight.zero_()
        torch.testing.assert_close(OPS.weight_packed_linear(x, packed, None, True), expected)
        self.assertEqual(OPS.weight_packed_linear(x[:0], packed, None, True).shape, (0, 128))

    def test_a_refused_argument_is_a_runtime_error(self):
        x = torch.ones(2, 64, dtype=torch.bfloat16)
        for arguments, words in [((x, x[:, :63].contiguous(), None, False), "mat2"), ((x.double(), x, None, False), "float64"),
                                 ((x, x, x[0, :2], False), "bias")]:
            with self.assertRaisesRegex(RuntimeError, words):
                OPS.weight_packed_linear(*arguments)

    def test_each_dtype_replaces_a_layer_whose_weight_can_be_read_and_edited(self):
        torch.manual_seed(1)
        x = torch.randn(2, 8, 160)
        for dtype, tolerance in {"fp32": 1e-6, "fp16": 1e-3, "bf16": 4e-3, "w8a8": 0.02, "q8_0": 0.02, "q5_0": 0.06,
                                 "q4_0": 0.1, "w4a8": 0.1}.items():
            model = torch.nn.Sequential(torch.nn.Linear(160, 600))
            with torch.no_grad():
                expected, weight = model(x), model[0].weight.clone()
                self.assertEqual(rvvgemm.optimize(model, dtype, verbose=False).replaced, {"0": dtype})
                self.assertLess((model(x) - expected).norm() / expected.norm(), tolerance, dtype)
                self.assertLess((model[0].weight - weight).norm() / weight.norm(), tolerance, dtype)
                model[0].weight.mul_(2), model[0].bias.mul_(2)
                self.assertLess((model(x) / 2 - expected).norm() / expected.norm(), tolerance, dtype)

    @torch.no_grad()
    def test_the_workers_are_pytorchs_own_threads(self):
        usual = torch.get_num_threads()
        self.addCleanup(torch.set_num_threads, usual)
        torch.set_num_threads(usual + 3)  # more than any runtime has started so far
        layer = rvvgemm.PackedLinear(torch.nn.Linear(512, 512), "fp32")
        torch.ones(1 << 20).exp()
        threads = set(os.listdir("/proc/self/task"))
        layer(torch.ones(8, 512))
        self.assertLessEqual(set(os.listdir("/proc/self/task")), threads)
        self.assertIsNone(re.search(rb"lib[gi]?omp[\w.-]*\.so", Path(rvvgemm.__file__).with_name("_native.so").read_bytes()))


if __name__ == "__main__":
    torch.set_num_threads(8)
    unittest.main()
