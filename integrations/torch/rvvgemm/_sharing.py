"""Finds out which tensors have memory in common."""
import collections

import torch

from ._store import View, holders
from ._weight import PLAIN_TYPES, is_kernel_operand


def _dense_tensors(model: torch.nn.Module) -> list[torch.Tensor]:
    return [tensor for tensor in (*model.parameters(), *model.buffers())
            if type(tensor) in PLAIN_TYPES and is_kernel_operand(tensor) and tensor.numel()]


def overlapping_tensors(model: torch.nn.Module) -> set[int]:
    """The ids of tensors that share elements with another. Packing one of them would part the two."""
    found, end, reaching = set(), 0, 0
    for start, size, key in sorted((tensor.data_ptr(), View.of(tensor).span * tensor.element_size(), id(tensor))
                                   for tensor in _dense_tensors(model)):
        if start < end:
            found |= {key, reaching}
        end, reaching = max((end, reaching), (start + size, key))
    return found


def part_neighbours(model: torch.nn.Module, overlapping: set[int]) -> None:
    """Gives the pieces of one allocation, such as a split qkv, their own, unless something outside the model holds it too."""
    pieces = collections.defaultdict(list)
    for tensor in _dense_tensors(model):
        pieces[tensor.untyped_storage()._cdata].append(tensor)
    for tensors in pieces.values():
        if 1 < len(tensors) == holders(tensors[0]) and overlapping.isdisjoint(map(id, tensors)) and not tensors[0].is_shared():
            for tensor in tensors:
                with torch.inference_mode(tensor.is_inference()):
                    tensor.data = tensor.detach().clone()
