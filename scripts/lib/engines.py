"""A real model, and ways to run the engines on it. It is for the commands that scripts/engines runs.

`python -m engines Q4_0` prints the path of the model as GGUF, in that type of llama-quantize's.
"""
import gzip
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy
import safetensors
from huggingface_hub import hf_hub_download

REPO = Path(__file__).resolve().parents[2]
BUILD = REPO / "build" / os.environ["RVVGEMM_PRESET"]
WORK = REPO / "build" / "engines"
HOST_LLAMA = Path(os.environ["RVVGEMM_ENGINES"]) / "llama-amd64"
MODEL, = {Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).parent
          for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")}
ADAPTER = {"GGML_BACKEND_PATH": str(BUILD / "libggml-rvvgemm.so"), "RVVGEMM_TAKE": "all"}

WORK.mkdir(parents=True, exist_ok=True)


class Output(NamedTuple):
    out: str
    err: str


class ProfileRow(NamedTuple):
    phase: str
    layer: str
    kernel: str
    calls: int
    share: float


def run(*command: object, **environment: str) -> Output:
    done = subprocess.run(list(map(str, command)), env={**os.environ, **environment}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} ended with status {done.returncode}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return Output(done.stdout, done.stderr)


def text() -> str:
    """The Constitution of the United States, which is in the public domain."""
    return gzip.decompress((HOST_LLAMA / "usr/share/state/us-constitution.gz").read_bytes()).decode()


def write_gguf(path: Path, blocks: int) -> None:
    """The model's first blocks, in FP32, as llama.cpp's converter would write them."""
    config = json.loads((MODEL / "config.json").read_text())
    heads = config["num_attention_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(blocks)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((MODEL / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(MODEL, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, blocks)
    for own, tensor in sorted(safetensors.deserialize((MODEL / "model.safetensors").read_bytes())):
        if name := names.get_name(own, try_suffixes=(".weight",)):
            weights = gguf.dequantize(numpy.frombuffer(tensor["data"], numpy.uint8), gguf.GGMLQuantizationType.BF16)
            if re.search("attn_[qk]", name):  # ggml rotates neighbours, and transformers the halves of a head
                weights = weights.reshape(-1, 2, config["hidden_size"] // heads // 2, config["hidden_size"]).swapaxes(1, 2)
            writer.add_tensor(name, weights.reshape(tensor["shape"]))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def model_file(name: str, kind: str, write_fp32: Callable[[Path], None]) -> Path:
    """The file is made once and kept. `kind` is a type of llama-quantize's, such as Q4_K_M."""
    path = WORK / f"{name}-{kind}.gguf"
    if not path.exists():
        draft = path.with_suffix(".part")
        if kind == "F32":
            write_fp32(draft)
        else:
            run(HOST_LLAMA / "launchers/llama-quantize", model_file(name, "F32", write_fp32), draft, kind)
        draft.rename(path)
    return path


def gguf_model(kind: str, blocks: int = 30) -> Path:
    """All 30 blocks are the whole model."""
    return model_file(f"smollm2-{blocks}", kind, lambda path: write_gguf(path, blocks))


def tune(name: str, *options: object) -> Path:
    run("rvvgemm-tune", "tune", *options, "--output", WORK / f"{name}.json")
    return WORK / f"{name}.tuning"


def tuning_outcomes(err: str) -> dict[tuple[str, int, int], set[str]]:
    """What an adapter said of each dtype, N and K."""
    outcomes: dict[tuple[str, int, int], set[str]] = {}
    for dtype, n, k, outcome in re.findall(r"rvvgemm: (\w+) N=(\d+) K=(\d+), as in .*?: (.*)", err):
        outcomes.setdefault((dtype, int(n), int(k)), set()).add(outcome)
    return outcomes


def every_layer_matches(tuning: Path, err: str) -> bool:
    results = json.loads(tuning.with_suffix(".json").read_text())["results"]
    return tuning_outcomes(err) == {(one["dtype"], one["n"], one["k"]): {"matches the tuning"} for one in results}


def profile(err: str) -> list[ProfileRow]:
    rows = re.findall(r"rvvgemm: (prefill|decode) +(\(.*\)|\S+) +(\S.*?) +(\d+) +[\d.]+ ms +([\d.]+)%", err)
    return [ProfileRow(phase, layer, kernel, int(calls), float(share)) for phase, layer, kernel, calls, share in rows]


if __name__ == "__main__":
    print(gguf_model(sys.argv[1]))
