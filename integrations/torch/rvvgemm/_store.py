"""The values of one weight, which all its views share. They lie packed, plain, or both."""
import dataclasses
import threading
import warnings
import weakref
from typing import Any, NamedTuple

import torch
from torch.utils.dlpack import from_dlpack, to_dlpack

from ._loading import native

FLOAT_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}

# A plain copy outlasts this many products, so a weight that a model reads at every step is unpacked only once.
_PRODUCTS_AFTER_A_READ = 2
# How often to try again to free plain values that another tensor shares.
_PRODUCTS_BETWEEN_RELEASES = 16
# An edit survives if rounding errs by less than this share of it. Unrelated weights do, even in four bits.
_MOST_ERROR_OF_AN_EDIT = 1 / 8


@dataclasses.dataclass(frozen=True)
class Packing:
    """How a weight is to be packed."""

    name: str  # the layer's, for messages
    dtype: str | None  # None: the weight's own
    group_size: int
    transposed: bool = False  # the weight is [K,N]
    tied: bool = False  # another module needs the plain values at every step


class View(NamedTuple):
    """Where a tensor's elements lie among those of the contiguous weight."""

    size: tuple[int, ...]
    stride: tuple[int, ...]
    offset: int
    dtype: torch.dtype

    @staticmethod
    def of(tensor: torch.Tensor) -> "View":
        return View(tuple(tensor.shape), tensor.stride(), tensor.storage_offset(), tensor.dtype)


def _part(whole: torch.Tensor, view: View) -> torch.Tensor:
    flat = whole.view(-1).view(view.dtype)
    return flat.as_strided(view.size, view.stride, flat.storage_offset() + view.offset)


def _version(tensor: torch.Tensor) -> int:
    return 0 if tensor.is_inference() else int(tensor._version)


class Store:
    """A read unpacks the values, and a write marks the packed form as stale. The next product then packs them again."""

    def __init__(self, values: torch.Tensor, packing: Packing) -> None:
        self.packing = packing
        self.packed: Any = None
        self._lock = threading.RLock()
        self._plain: torch.Tensor | None = values.detach().contiguous()
        self._version = _version(self._plain)  # shows edits through tensors that are older than this store
        self._stale = True
        self._loans: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()  # which may be written to at any time
        self._products_to_hold = 0
        self._rounded_read_as: torch.dtype | None = None  # set once an edit may build on rounded values
        layout = torch.empty(values.shape, dtype=values.dtype, device="meta")
        self.whole = View.of(layout)
        self._matrix = View.of(self._turned(layout)) if values.dim() == 2 and values.dtype in FLOAT_NAMES else None

    @property
    def packed_dtype(self) -> str | None:
        return self.packing.dtype or FLOAT_NAMES.get(self.whole.dtype)

    def pack(self) -> None:
        """Packs a new store, or raises a RuntimeError with the reason."""
        self.packed, self._stale = self._packed_as(self.packed_dtype), False

    def successor(self, values: torch.Tensor) -> "Store":
        """The store for values that take the place of these."""
        store = Store(values, self.packing)
        if values.shape == self.whole.size:
            store.packed, store._rounded_read_as = self.packed, self._rounded_read_as
        return store

    def copy(self) -> "Store":
        with self._lock:
            self.settle()
            store = object.__new__(Store)
            vars(store).update(vars(self), _lock=threading.RLock(), _loans=weakref.WeakSet())
            if self._plain is not None:
                store._plain = self._plain.clone()
                store._version = _version(store._plain)
            return store

    def read(self, view: View, *, to_write: bool = False) -> torch.Tensor:
        """Part of the plain values, and not a copy of them."""
        with self._lock:
            if self._plain is None:
                with torch.inference_mode(False):
                    self._plain = self._unpacked(self.packed).to(self.whole.dtype).contiguous().detach()
                self._version = _version(self._plain)
                if self._rounds:
                    self._rounded_read_as = self.whole.dtype
            self._products_to_hold = _PRODUCTS_AFTER_A_READ
            self._stale |= to_write
            return _part(self._plain, view)

    def write(self, view: View, values: torch.Tensor) -> None:
        with self._lock:
            if self._plain is None and view == self.whole:  # as in load_state_dict, which needs no old values
                with torch.inference_mode(False):
                    self._plain = torch.empty(view.size, dtype=view.dtype, device="cpu").copy_(values.detach())
                self._version, self._stale = _version(self._plain), True
            else:
                self.read(view, to_write=True).copy_(values)

    def lend(self, view: View) -> torch.Tensor:
        """For code that keeps the memory, such as NumPy. Until that lets go, PyTorch computes the products."""
        with self._lock:
            loan = from_dlpack(to_dlpack(self.read(self.whole, to_write=True)))  # the same memory, in a storage of its own
            self._loans.add(loan.untyped_storage())
        return _part(loan, view)

    def linear(self, x: torch.Tensor, view: View, bias: torch.Tensor | None) -> torch.Tensor:
        """F.linear, with `view` as its weight."""
        if view == self._matrix and x.dtype in FLOAT_NAMES:
            packed = self.packed if self._plain is None else self.settle()
            if packed is not None:
                y = x.new_empty(*x.shape[:-1], view.size[0])
                packed.multiply(x.resolve_neg().contiguous(), None if bias is None else bias.float().contiguous(), y)
                return y
        return torch.nn.functional.linear(x, self.read(view), bias).detach()  # so that it is no view

    def settle(self) -> Any:
        """Brings the packed form up to date and gives it, if there can be one. Frees plain values that nothing needs."""
        with self._lock:
            if self._plain is None:
                return self.packed
            if self._loans or self._matrix is None:
                return None
            if self._stale or self._version != _version(self._plain):
                self.packed, self._stale, self._version = self._repacked(), False, _version(self._plain)
            self._products_to_hold -= 1
            if self.packed is not None and self._products_to_hold <= 0 and not self.packing.tied:
                self._release(self._plain)
            return self.packed

    def _release(self, plain: torch.Tensor) -> None:
        """Lets go of the plain values, and takes them back if another tensor has them too, since that may edit them."""
        memory, place = weakref.ref(plain.untyped_storage()), View.of(plain)
        with torch.inference_mode(plain.is_inference()):
            plain.data = plain.new_empty(0)  # which, unlike a new tensor, keeps the version
            if (storage := memory()) is None:
                self._plain = None
            else:
                plain.data = plain.new_empty(0).set_(storage, place.offset, place.size, place.stride)
                self._products_to_hold = _PRODUCTS_BETWEEN_RELEASES

    @property
    def _rounds(self) -> bool:
        return self.packed_dtype not in ("fp32", FLOAT_NAMES.get(self.whole.dtype))

    def _turned(self, matrix: torch.Tensor) -> torch.Tensor:
        return matrix.t() if self.packing.transposed else matrix

    def _unpacked(self, packed: Any) -> torch.Tensor:
        return self._turned(packed.unpack())

    def _packed_as(self, dtype: str | None) -> Any:
        return native.PackedLayer(self.packing.name, self._turned(self._plain).contiguous(), dtype, self.packing.group_size)

    def _repacked(self) -> Any:
        try:
            return self._rounded_again() if self._rounds and self._rounded_read_as else self._packed_as(self.packed_dtype)
        except RuntimeError as refusal:
            warnings.warn(f"rvvgemm: {self.packing.name} was changed, and is no longer {self.packed_dtype}: {refusal}")
        if self.packing.dtype is None:
            return None
        self.packing = dataclasses.replace(self.packing, dtype=None)
        return self._repacked()

    def _rounded_again(self) -> Any:
        """Rounded values plus a small edit, such as a merged adapter, would round back to what they were."""
        assert self._plain is not None
        old = self._unpacked(self.packed).to(self._rounded_read_as).to(self.whole.dtype)
        edit = (self._plain.float() - old).norm()
        if edit == 0:
            return self.packed
        packed = self._packed_as(self.packed_dtype)
        if (self._unpacked(packed) - self._plain.float()).norm() > _MOST_ERROR_OF_AN_EDIT * edit:
            raise RuntimeError("rounding it a second time would lose the edit. Edit a model before rvvgemm.optimize.")
        return packed
