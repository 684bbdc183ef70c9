"""--recipe beside llama-quantize."""
import json
import re
import unittest
from collections import Counter

import gguf

from engines import WORK, gguf_model, run
from seeded_models import GPT_OSS, QWEN3_MOE, Sizes, seeded_model, write_model

RECIPES = ("Q2_K Q2_K_S Q3_K Q3_K_S Q3_K_M Q3_K_L IQ4_XS IQ4_NL Q4_0 Q4_1 Q4_K Q4_K_S Q4_K_M Q5_0 Q5_1 Q5_K Q5_K_S Q5_K_M Q6_K "
           "Q8_0 MXFP4_MOE F16 BF16 F32").split()
ROLES = {"attn_q": "q", "attn_k": "k", "attn_v": "v", "attn_qkv": "qkv", "attn_output": "o", "ffn_gate": "gate", "ffn_up": "up",
         "ffn_down": "down", "ffn_gate_inp": "router", "ffn_gate_exps": "expert_gate", "ffn_up_exps": "expert_up",
         "ffn_down_exps": "expert_down", "output": "lm_head"}


def config_of(sizes):
    path = WORK / "recipe-config.json"
    experts = {"num_experts": sizes.experts, "num_experts_per_tok": sizes.chosen, "moe_intermediate_size": sizes.inner}
    path.write_text(json.dumps({
        "model_type": sizes.family.replace("qwen3moe", "qwen3_moe"), "num_hidden_layers": sizes.blocks,
        "hidden_size": sizes.width, "intermediate_size": sizes.inner, "num_attention_heads": sizes.heads,
        "num_key_value_heads": sizes.kv_heads, "vocab_size": 320, "tie_word_embeddings": sizes.tied,
        **(experts if sizes.experts else {})}))
    return path


def shapes(model, *options):
    return json.loads(run("rvvgemm-tune", "shapes", "--model", model, "--json", *options).out)


def our_types(model, recipe, chosen=0):
    """How many tensors there are of each role and dtype."""
    types = Counter()
    for layer in shapes(model, "--recipe", recipe)["layers"]:
        role = re.sub(r"_\d+$", "", layer["layer"]).replace("gate_up", "up")
        types[role, layer["dtype"]] += layer["calls_per_token"] // (chosen if role.startswith("expert") else 1)
    return types


def their_types(tensors):
    """The same, from the type of each tensor by its name."""
    kinds = [(name.split(".")[-2], re.sub("^f", "fp", kind.lower())) for name, kind in tensors.items() if name.endswith("weight")]
    roles = ROLES if "output.weight" in tensors else ROLES | {"token_embd": "lm_head"}
    return Counter((roles[name], kind) for name, kind in kinds if name in roles)


def types_in(path):
    return their_types({tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors})


class Recipes(unittest.TestCase):
    def test_a_config_gets_the_types_of_the_files_that_llama_quantize_writes(self):
        for sizes in Sizes("llama", 17, 256, 512, 4, 1), Sizes("llama", 9, 192, 256, 2, 2, tied=True):
            for recipe in "Q4_0", "Q4_K_M", "Q5_K_M", "Q3_K_M", "Q2_K", "IQ4_XS", "IQ4_NL":
                path = seeded_model(sizes, recipe)
                self.assertEqual(our_types(config_of(sizes), recipe), types_in(path), (sizes, recipe))
                self.assertEqual(shapes(path)["left_out"], [])

    def test_so_does_a_checkpoint(self):
        self.assertEqual(our_types(gguf_model("F32"), "Q4_K_M"), types_in(gguf_model("Q4_K_M")))
        for sizes, recipe in (QWEN3_MOE, "Q4_K_M"), (GPT_OSS, "MXFP4_MOE"):
            self.assertEqual(our_types(seeded_model(sizes, "F32"), recipe, sizes.chosen), types_in(seeded_model(sizes, recipe)))

    def test_every_recipe_agrees_with_a_dry_run(self):
        """Of a 70B's depth, with eight experts and with more, with a fused qkv, and with a width that fits no block."""
        for sizes in (Sizes("llama", 80, 256, 256, 8, 1), Sizes("qwen2", 28, 256, 288, 2, 1), Sizes("phi3", 32, 256, 256, 4, 4),
                      Sizes("qwen3moe", 24, 256, 256, 8, 1, 8, 2), Sizes("qwen3moe", 48, 256, 256, 8, 1, 16, 4),
                      Sizes("llama", 8, 256, 80, 4, 4)):
            write_model(WORK / "hollow.gguf", sizes, seeded=False)
            for recipe in RECIPES:
                said = run("llama-quantize", "--dry-run", WORK / "hollow.gguf", recipe).err
                found = re.findall(r"\] +(\S+) +- \[.*?\], type = +(\w+),.*?(?:MiB \((\w+)\))?$", said, re.M)
                self.assertEqual(our_types(config_of(sizes), recipe, sizes.chosen),
                                 their_types({name: new or old for name, old, new in found}), (sizes, recipe))
