"""What a model of transformers on the meta device saves and caches, which takes neither memory nor disk."""
import importlib
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

Shapes = dict[str, list[int]]  # of tensors, by their name
Caches = dict[str, int]  # the elements that a token adds to them, by their window or "None"

KEYS_ARE_VALUES = {"deepseek_v4"}  # transformers caches the one tensor twice


def saved_shapes(model: Any) -> list[Shapes]:
    """Under the names of the family's first checkpoints, and under those of its modules if they differ."""
    saving = importlib.import_module("transformers.modeling_utils")
    tensors = {name: tensor for name, tensor in model.state_dict().items() if name not in model.all_tied_weights_keys}
    first, own = ({name: list(tensor.shape) for name, tensor in named.items()}
                  for named in (saving.revert_weight_conversion(model, dict(tensors)), tensors))
    return [first] if first == own else [first, own]


def write_checkpoint(folder: Path, config: dict[str, Any], shapes: Shapes) -> None:
    """Its data is a hole in the file."""
    header, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 2 * math.prod(shape)
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    with open(folder / "model.safetensors", "wb") as file:
        file.truncate(file.write(len(text).to_bytes(8, "little") + text) + end)
    (folder / "config.json").write_text(json.dumps(config))


def kv_caches(model: Any) -> Caches | None:
    """As one token leaves them. None if the model's code needs real numbers, or has no cache of the usual kind."""
    torch = importlib.import_module("torch")
    caches: Counter[str] = Counter()
    try:
        with torch.device("meta"), torch.no_grad():
            cache = model.to(torch.bfloat16).eval()(torch.zeros(1, 1, dtype=torch.long), use_cache=True).past_key_values
        for layer in getattr(cache, "self_attention_cache", cache).layers:
            if getattr(layer, "keys", None) is not None and layer.keys.numel() != 0:
                tensors = [layer.keys] if model.config.model_type in KEYS_ARE_VALUES else [layer.keys, layer.values]
                caches[str(getattr(layer, "sliding_window", None))] += sum(one.numel() // one.shape[-2] for one in tensors)
    except Exception:  # each model fails in its own way
        return None
    return dict(caches)
