"""A real model, as its config, its safetensors, and a GGUF file that the gguf package makes from those."""
import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

BUILD = Path(sys.argv.pop(1))
FOLDER, = {Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).parent
           for name in ("config.json", "model.safetensors")}
GGUF = BUILD / "smollm2/mixed.gguf"
Type = gguf.GGMLQuantizationType
TYPES = {"token_embd": Type.Q8_0, "ffn_down": Type.Q5_0}


def write_gguf():
    """Gives the RMS error of the k projections, as the gguf package decodes them."""
    writer = gguf.GGUFWriter(GGUF, "llama")
    writer.add_embedding_length(576)
    writer.add_head_count(9)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 30)
    change = size = 0
    for own, tensor in safetensors.deserialize((FOLDER / "model.safetensors").read_bytes()):
        name = names.get_name(own, try_suffixes=(".weight",))
        weights = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), Type.BF16).reshape(tensor["shape"])
        if re.search("attn_[qk]", name):  # as llama.cpp's converter reorders them
            weights = weights.reshape(-1, 2, 32, 576).swapaxes(1, 2).reshape(weights.shape)
        kind = Type.F32 if weights.ndim == 1 else TYPES.get(name.split(".")[-2], Type.Q4_0)
        blocks = gguf.quantize(weights, kind)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        if "attn_k" in name:
            change += np.sum((gguf.dequantize(blocks, kind) - weights) ** 2, dtype=float)
            size += np.sum(weights ** 2, dtype=float)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return (change / size) ** 0.5


def tool(*arguments):
    return json.loads(subprocess.run([BUILD / "rvvgemm-tune", *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout)


class SmolLm2(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.error_of_k = write_gguf()

    def test_the_three_sources_agree_on_the_parameters(self):
        norms = 61 * 576
        for model in FOLDER / "config.json", FOLDER, GGUF:
            self.assertEqual(tool("shapes", "--model", model)["linear_parameters"] + norms, 134515008)

    def test_the_real_tensors_verify(self):
        for model in FOLDER, GGUF:
            report = tool("verify", "--model", model, "--phase", "decode", "--config", "default")
            self.assertTrue(report["verified"])
            self.assertEqual({result["real_weights"]["share"] for result in report["results"]}, {1})

    def test_our_quantiser_and_the_file_lose_what_the_gguf_package_finds(self):
        for source in [GGUF, "--reference", FOLDER], [FOLDER, "--dtype", "q4_0", "--engine", "llama.cpp"]:
            for result in tool("verify", "--shape", "k", "--model", *source)["results"]:
                self.assertAlmostEqual(result["real_weights"]["error"]["weights"], self.error_of_k, 6)

    def test_the_header_has_every_layer(self):
        report = BUILD / "smollm2/tuned.json"
        tool("tune", "--model", GGUF, "--budget", "10s", "--output", report)
        header = report.with_suffix(".h").read_text()
        for layer in tool("shapes", "--model", GGUF)["layers"]:
            self.assertIn(f"{{RVVGEMM_{layer['dtype'].upper()}, 0, {layer['n']}, {layer['k']}}}", header)


unittest.main()
