"""Puts a packed weight in the place of a parameter."""
import dataclasses

import torch

from ._store import Packing, Store
from ._weight import PackedWeight

Owner = tuple[torch.nn.Module, str]  # with its name for the parameter


def _replace(owners: list[Owner], packing: Packing) -> Store:
    old = getattr(*owners[0])
    values = old.detach()
    if isinstance(old, PackedWeight):
        values = old.plain()
        packing = packing if packing.dtype else dataclasses.replace(old.store.packing, tied=packing.tied)
    store = Store(values, packing)
    store.pack()
    with torch.inference_mode(old.is_inference()):
        new = torch.nn.Parameter(PackedWeight.of(store), old.requires_grad)
    new.grad = old.grad
    vars(new).update(vars(old) | vars(new))
    try:
        torch.utils.swap_tensors(old, new)  # which an optimiser, or any other holder of the parameter, follows
    except RuntimeError:  # a graph holds it. The store then follows edits of the old parameter.
        for module, key in owners:
            module._parameters[key] = new
    return store


def install(owners: list[Owner], packing: Packing) -> Store:
    """Changes nothing if it raises a RuntimeError, which says why the weight cannot be packed."""
    store = _replace(owners, packing)
    store.settle()  # frees the original, now that nothing here refers to it
    return store
