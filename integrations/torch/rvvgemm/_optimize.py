"""Replaces the linear layers of a model."""
import collections
import dataclasses
import sys
from collections.abc import Iterable

import torch

from ._linear import PackedLinear
from ._loading import native

_FLOAT_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}
_GROUP_SIZES = (32, 64, 128, 256, -1)


@dataclasses.dataclass
class Report:
    """What `optimize` did, by each module's name."""

    replaced: dict[str, str] = dataclasses.field(default_factory=dict)  # its dtype
    left: dict[str, str] = dataclasses.field(default_factory=dict)  # the reason
    packed_bytes: int = 0

    def __str__(self) -> str:
        lines = [f"rvvgemm: replaced {len(self.replaced)} linear layers, which take {self.packed_bytes / 1e6:.1f} MB packed"]
        for verb, outcomes in ("replaced", self.replaced), ("left", self.left):
            kinds: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
            for name, outcome in outcomes.items():
                kinds[outcome][name.rpartition(".")[2]] += 1
            lines += [f"  {verb} {', '.join(f'{count} {kind}' for kind, count in counts.items())}: {outcome}"
                      for outcome, counts in kinds.items()]
        return "\n".join(lines)


def _dtype_name(dtype: str | torch.dtype | None) -> str | None:
    name = None if dtype is None else _FLOAT_NAMES.get(dtype, str(dtype).lower())
    if name is not None and name not in native.dtype_names():
        raise ValueError(f"weights cannot be turned into {dtype}; choose from {', '.join(native.dtype_names())}")
    return name


def _objection(linear: torch.nn.Linear) -> str | None:
    if type(linear) is not torch.nn.Linear:
        return f"{type(linear).__name__} may do more than nn.Linear does"
    if linear._forward_hooks or linear._forward_pre_hooks or "forward" in vars(linear):
        return "it has hooks, which would be lost"
    if not linear.weight.is_cpu or linear.weight.dtype not in _FLOAT_NAMES:
        return f"its weight is {linear.weight.dtype} on {linear.weight.device}"
    return None


def optimize(model: torch.nn.Module, dtype: str | torch.dtype | None = None, *, head_dtype: str | torch.dtype | None = None,
             group_size: int = 128, skip: Iterable[str] = (), verbose: bool = True) -> Report:
    """Replaces the nn.Linear layers of `model` in place, for inference. A tied head gets a packed copy of the embedding.

    dtype       fp32, bf16, fp16, w8a8, w4a8, q4_0, q5_0 or q8_0. By default each layer keeps its own.
    head_dtype  that of a Hugging Face model's head, if it is to differ.
    group_size  for w4a8: 32, 64, 128, 256, or -1 for one group a channel.
    skip        layers to leave alone, by their whole names or the last parts of those.
    verbose     whether to print the report on stderr.
    """
    dtype, head_dtype = _dtype_name(dtype), _dtype_name(head_dtype)
    if group_size not in _GROUP_SIZES:
        raise ValueError(f"group_size is {group_size!r}; choose from {_GROUP_SIZES}")
    if isinstance(model, torch.nn.Linear):
        raise ValueError("a lone nn.Linear cannot be replaced in place; use rvvgemm.PackedLinear(linear, dtype)")
    skipped = tuple(f".{name}" for name in ([skip] if isinstance(skip, str) else skip))
    head = model.get_output_embeddings() if hasattr(model, "get_output_embeddings") else None

    # A module may have several names. Holding names alone lets each original be freed as soon as it is replaced.
    places: dict[int, list[str]] = collections.defaultdict(list)
    for name, module in model.named_modules(remove_duplicate=False):
        if isinstance(module, torch.nn.Linear):
            places[id(module)].append(name)

    report = Report()
    for names in places.values():
        linear = model.get_submodule(names[0])
        objection = "as asked" if any(f".{name}".endswith(skipped) for name in names) else _objection(linear)
        if objection is not None:
            report.left[names[0]] = objection
            continue
        chosen = (head_dtype if linear is head else None) or dtype or _FLOAT_NAMES[linear.weight.dtype]
        try:
            packed = PackedLinear(linear, chosen, group_size, names[0].rpartition(".")[2])
        except RuntimeError as refusal:
            report.left[names[0]] = str(refusal)
            continue
        for name in names:
            parent, _, attribute = name.rpartition(".")
            setattr(model.get_submodule(parent), attribute, packed)
        report.replaced[names[0]] = chosen
        report.packed_bytes += packed.packed.bytes
    if verbose:
        print(report, file=sys.stderr)
    return report
