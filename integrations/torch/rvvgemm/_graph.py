"""torch.ops.rvvgemm.*, which stand for the uses of a store in the graphs of torch.compile and torch.export.

A graph holds only tensors, so it knows a store by a handle: a scalar with the store's key.
"""
import secrets
import weakref
from collections.abc import Sequence
from typing import NoReturn

import torch

from ._store import Store, View

_stores: weakref.WeakValueDictionary[float, Store] = weakref.WeakValueDictionary()
# A graph copies the key of an edited store into the weight's own handle. Until that is next used, the old store holds the new.
_drafts: weakref.WeakKeyDictionary[Store, list[Store]] = weakref.WeakKeyDictionary()
_library = torch.library.Library("rvvgemm", "DEF")  # the operators last as long as this does


def new_handle(store: Store) -> torch.Tensor:
    key = secrets.randbits(53)  # so that a handle from another process finds nothing
    _stores[key] = store
    with torch.inference_mode(False):
        handle = torch.tensor(key, dtype=torch.float64, device="cpu")  # export needs a type that can have gradients
    handle.untyped_storage().store = store  # which then lives as long as any alias of the handle
    return handle


def store_of(handle: torch.Tensor) -> Store:
    store = _stores.get(handle.item())
    if store is None:
        raise RuntimeError("this graph refers to a packed weight of rvvgemm's that is not in this process. "
                           "Save the model's state_dict, and call rvvgemm.optimize after loading it.")
    handle.untyped_storage().store = store
    return store


def _read(handle: torch.Tensor, size: Sequence[int], stride: Sequence[int], offset: int, dtype: torch.dtype) -> torch.Tensor:
    return store_of(handle).read(View(tuple(size), tuple(stride), offset, dtype)).clone(memory_format=torch.contiguous_format)


def _edited(handle: torch.Tensor, size: Sequence[int], stride: Sequence[int], offset: int, dtype: torch.dtype,
            values: torch.Tensor) -> torch.Tensor:
    """The handle of an edited copy. A compiler may still move reads of the old values to after this."""
    store = store_of(handle)
    draft = store.copy()
    draft.write(View(tuple(size), tuple(stride), offset, dtype), values)
    _drafts.setdefault(store, []).append(draft)
    return new_handle(draft)


def _linear(handle: torch.Tensor, size: Sequence[int], stride: Sequence[int], offset: int, dtype: torch.dtype,
            x: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return store_of(handle).linear(x, View(tuple(size), tuple(stride), offset, dtype), bias)


def _embedding(handle: torch.Tensor, size: Sequence[int], stride: Sequence[int], offset: int, dtype: torch.dtype,
               indices: torch.Tensor) -> torch.Tensor:
    """`read` would copy the whole table for each token."""
    return torch.embedding(store_of(handle).read(View(tuple(size), tuple(stride), offset, dtype)), indices)


def _refuse_gradients(*_arguments: object) -> NoReturn:
    raise RuntimeError("a decomposed graph has no gradients through rvvgemm's packed weights; train the model itself")


_VIEW = "SymInt[] size, SymInt[] stride, SymInt offset, ScalarType dtype"
for _schema, _kernel, _fake in [
    (f"read(Tensor handle, {_VIEW}) -> Tensor", _read,
     lambda handle, size, stride, offset, dtype: handle.new_empty(size, dtype=dtype)),
    (f"edited(Tensor handle, {_VIEW}, Tensor values) -> Tensor", _edited, lambda handle, *_: torch.empty_like(handle)),
    (f"linear(Tensor handle, {_VIEW}, Tensor x, Tensor? bias) -> Tensor", _linear,
     lambda handle, size, stride, offset, dtype, x, bias: x.new_empty((*x.shape[:-1], size[0]))),
    (f"embedding(Tensor handle, {_VIEW}, Tensor indices) -> Tensor", _embedding,
     lambda handle, size, stride, offset, dtype, indices: handle.new_empty((*indices.shape, size[1]), dtype=dtype)),
]:
    _name = _library.define(_schema)
    _library.impl(_name, _kernel, "CPU")
    torch.library.register_fake(f"rvvgemm::{_name}", _fake, lib=_library)
    torch.library.register_autograd(f"rvvgemm::{_name}", _refuse_gradients, lib=_library)
