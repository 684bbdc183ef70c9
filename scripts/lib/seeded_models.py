"""GGUF files with seeded weights, in the shapes of real families. It is for the commands that scripts/engines runs."""
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy

from engines import model_file

Shapes = dict[str, tuple[int, ...]]
VOCABULARY = 320


class Sizes(NamedTuple):
    family: str  # as GGUF names it
    blocks: int
    width: int
    inner: int  # of the MLP, or of an expert
    heads: int
    kv_heads: int
    experts: int = 0
    chosen: int = 0
    tied: bool = False


QWEN3_MOE = Sizes("qwen3moe", blocks=2, width=256, inner=256, heads=4, kv_heads=2, experts=16, chosen=4)
GPT_OSS = Sizes("gpt-oss", blocks=2, width=192, inner=192, heads=3, kv_heads=1, experts=8, chosen=2)


def block_of(sizes: Sizes) -> Shapes:
    width, inner, head = sizes.width, sizes.inner, sizes.width // sizes.heads
    attention: Shapes = {"attn_q": (width, width), "attn_k": (head * sizes.kv_heads, width),
                         "attn_v": (head * sizes.kv_heads, width), "attn_output": (width, width)}
    if sizes.family == "phi3":
        matrices: Shapes = {"attn_qkv": (width + 2 * head * sizes.kv_heads, width), "attn_output": (width, width),
                            "ffn_up": (2 * inner, width), "ffn_down": (width, inner)}
    elif sizes.experts:
        matrices = attention | {"ffn_gate_inp": (sizes.experts, width), "ffn_gate_exps": (sizes.experts, inner, width),
                                "ffn_up_exps": (sizes.experts, inner, width), "ffn_down_exps": (sizes.experts, width, inner)}
    else:
        matrices = attention | {"ffn_gate": (inner, width), "ffn_up": (inner, width), "ffn_down": (width, inner)}
    vectors: Shapes = {"attn_norm": (width,), "post_attention_norm" if sizes.family == "gpt-oss" else "ffn_norm": (width,)}
    biases: Shapes = {}
    if sizes.family == "qwen3moe":
        vectors |= {"attn_q_norm": (head,), "attn_k_norm": (head,)}
    elif sizes.family == "gpt-oss":
        vectors["attn_sinks"] = (sizes.heads,)
        biases = {name + ".bias": shape[:-1] for name, shape in matrices.items()}
    return {name + ".weight": shape for name, shape in (matrices | vectors).items()} | biases


def write_model(path: Path, sizes: Sizes, seeded: bool = True) -> None:
    """In FP32. Unless it is `seeded`, its weights are a hole in the file, which takes neither time nor room."""
    writer = gguf.GGUFWriter(path, sizes.family)
    writer.add_block_count(sizes.blocks)
    writer.add_context_length(4096)
    writer.add_embedding_length(sizes.width)
    writer.add_feed_forward_length(sizes.inner)
    writer.add_head_count(sizes.heads)
    writer.add_head_count_kv(sizes.kv_heads)
    writer.add_layer_norm_rms_eps(1e-5)
    if sizes.experts:
        writer.add_expert_count(sizes.experts)
        writer.add_expert_used_count(sizes.chosen)
        writer.add_expert_feed_forward_length(sizes.inner)
    if sizes.family == "gpt-oss":
        writer.add_sliding_window(128)
    words = [f"w{i}" for i in range(VOCABULARY - 259)]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *words])
    kinds = gguf.TokenType
    writer.add_token_types([kinds.UNKNOWN, kinds.CONTROL, kinds.CONTROL] + [kinds.BYTE] * 256 + [kinds.NORMAL] * len(words))

    shapes: Shapes = {"token_embd.weight": (VOCABULARY, sizes.width), "output_norm.weight": (sizes.width,)}
    shapes |= {} if sizes.tied else {"output.weight": (VOCABULARY, sizes.width)}
    shapes |= {f"blk.{block}.{name}": shape for block in range(sizes.blocks) for name, shape in block_of(sizes).items()}
    for name, shape in shapes.items():
        writer.add_tensor_info(name, shape, numpy.dtype(numpy.float32), 4 * int(numpy.prod(shape)))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    random = numpy.random.default_rng(0)
    for name, shape in shapes.items() if seeded else ():
        writer.write_tensor_data(numpy.ones(shape, numpy.float32) if "norm" in name
                                 else random.standard_normal(shape, numpy.float32) / numpy.float32(shape[-1] ** 0.5))
    writer.close()
    if not seeded:
        with path.open("r+b") as file:
            file.truncate(sum(gguf.GGUFWriter.ggml_pad(size, gguf.GGUF_DEFAULT_ALIGNMENT) for size in
                              (path.stat().st_size, *(4 * int(numpy.prod(shape)) for shape in shapes.values()))))


def seeded_model(sizes: Sizes, kind: str) -> Path:
    return model_file("-".join(map(str, sizes)), kind, lambda path: write_model(path, sizes))
