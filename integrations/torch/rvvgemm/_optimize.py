"""Replaces the linear layers of a model."""
import collections
import dataclasses
import sys
from collections.abc import Iterable, Iterator

import torch

from ._install import Owner, install
from ._linear import adapt
from ._loading import native
from ._sharing import overlapping_tensors, part_neighbours
from ._store import FLOAT_NAMES, Packing
from ._weight import PackedWeight, is_kernel_operand

_GROUP_SIZES = (32, 64, 128, 256, -1)
_WITHOUT_PRODUCTS = (torch.nn.Embedding, torch.nn.EmbeddingBag, torch.nn.LayerNorm, torch.nn.modules.conv._ConvNd,
                     torch.nn.utils.parametrize.ParametrizationList)


@dataclasses.dataclass
class Report:
    """What `optimize` did, by the name of each layer, or of a matrix that is in none."""

    replaced: dict[str, str] = dataclasses.field(default_factory=dict)  # its dtype
    left: dict[str, str] = dataclasses.field(default_factory=dict)  # the reason
    packed_bytes: int = 0
    held: list[str] = dataclasses.field(default_factory=list)  # replaced, but something else still has the original

    def __str__(self) -> str:
        lines = [f"rvvgemm: replaced {len(self.replaced)} linear layers, which take {self.packed_bytes / 1e6:.1f} MB packed"]
        for verb, outcomes in ("replaced", self.replaced), ("left", self.left):
            kinds: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
            for name, outcome in outcomes.items():
                kinds[outcome][name.rpartition(".")[2]] += 1
            lines += [f"  {verb} {', '.join(f'{count} {kind}' for kind, count in counts.items())}: {outcome}"
                      for outcome, counts in kinds.items()]
        if self.held:
            lines.append(f"  something still holds {len(self.held)} of the original weights, such as a state_dict or an output "
                         "with gradients. Delete it, or each product is slowed by checking them for edits.")
        return "\n".join(lines)


def _dtype_name(dtype: str | torch.dtype | None) -> str | None:
    name = None if dtype is None else FLOAT_NAMES.get(dtype, str(dtype).lower())
    if name is not None and name not in native.dtype_names():
        raise ValueError(f"weights cannot be turned into {dtype}; choose from {', '.join(native.dtype_names())}")
    return name


def _is_conv1d(module: torch.nn.Module) -> bool:
    """GPT-2's linear layer, whose weight is [K,N]."""
    return any(kind.__name__ == "Conv1D" for kind in type(module).__mro__)


def _is_layer(module: torch.nn.Module) -> bool:
    return isinstance(module, torch.nn.Linear) or _is_conv1d(module)


def _objection(weight: torch.Tensor, overlapping: set[int]) -> str | None:
    if type(weight) not in (torch.nn.Parameter, PackedWeight):
        return f"its weight is a {type(weight).__name__}"
    if not is_kernel_operand(weight):
        return f"its weight is {weight.dtype} on {weight.device}, in the layout {weight.layout}"
    if id(weight) in overlapping:
        return "its weight shares memory with another tensor"
    if weight._backward_hooks or weight._post_accumulate_grad_hooks:
        return "its weight has gradient hooks, which would be lost"
    return None


def _out_of_reach(model: torch.nn.Module) -> Iterator[tuple[str, str]]:
    """The layers without a weight of their own, and the matrices that are no layer's weight, each with the reason."""
    weights = {id(module._parameters.get("weight")) for module in model.modules() if _is_layer(module)}
    for name, module in model.named_modules():
        if _is_layer(module) and module._parameters.get("weight") is None:
            yield name, "its weight is computed, and is no parameter"
        if isinstance(module, _WITHOUT_PRODUCTS):
            continue
        for key, tensor in module.named_parameters(name, recurse=False):
            if id(tensor) in weights or torch.nn.parameter.is_lazy(tensor) or tensor.dim() not in (2, 3):
                continue
            if min(tensor.shape[-2:]) > 1:
                yield key, "a stack of matrices, as of fused experts" if tensor.dim() == 3 else "a matrix outside a linear layer"


def optimize(model: torch.nn.Module, dtype: str | torch.dtype | None = None, *, head_dtype: str | torch.dtype | None = None,
             group_size: int = 128, skip: Iterable[str] = (), verbose: bool = True) -> Report:
    """Packs the weights of the linear layers of `model` in place. A tied head gets a packed copy of the embedding.

    dtype       fp32, bf16, fp16, w8a8, w4a8, q4_0, q5_0 or q8_0. By default each layer keeps its own.
    head_dtype  that of a Hugging Face model's head, if it is to differ.
    group_size  for w4a8: 32, 64, 128, 256, or -1 for one group a channel.
    skip        layers to leave alone, by their whole names or the last parts of those.
    verbose     whether to print the report on stderr.
    """
    dtype, head_dtype = _dtype_name(dtype), _dtype_name(head_dtype)
    if group_size not in _GROUP_SIZES:
        raise ValueError(f"group_size is {group_size!r}; choose from {_GROUP_SIZES}")
    skipped = tuple(f".{name}" for name in ([skip] if isinstance(skip, str) else skip))
    head = model.get_output_embeddings() if hasattr(model, "get_output_embeddings") else None

    # A parameter may have several owners. Holding those alone lets each original be freed as soon as it is packed.
    owners: dict[int, dict[str, Owner]] = collections.defaultdict(dict)
    for name, module in model.named_modules(remove_duplicate=False):
        for key in module._parameters:
            if module._parameters[key] is not None:
                owners[id(module._parameters[key])][name if key == "weight" else f"{name}.{key}"] = module, key
    overlapping = overlapping_tensors(model)
    part_neighbours(model, overlapping)

    report = Report(left=dict(_out_of_reach(model)))
    for places in owners.values():
        layers = {name: module for name, (module, key) in places.items() if key == "weight" and _is_layer(module)}
        if not layers:
            continue
        names = sorted({module: name for name, module in reversed(layers.items())}.values())  # the first of each module
        layer = layers[names[0]]
        asked = any(f".{name}".endswith(skipped) for name in layers)
        if objection := "as asked" if asked else _objection(layer.weight, overlapping):
            report.left |= dict.fromkeys(names, objection)
            continue
        try:
            store = install(list(places.values()), Packing(
                names[0].rpartition(".")[2] or "linear", (head_dtype if head in layers.values() else None) or dtype, group_size,
                transposed=_is_conv1d(layer), tied=len(places) > len(layers)))
        except RuntimeError as refusal:
            report.left |= dict.fromkeys(names, str(refusal))
            continue
        for module, _ in places.values():
            adapt(module)
        report.replaced |= dict.fromkeys(names, str(store.packed_dtype))
        report.held += names if store.is_held_elsewhere else []
        report.packed_bytes += store.packed.bytes
    if verbose:
        print(report, file=sys.stderr)
    return report
