"""The values of one weight, which all its views share. They lie packed, plain, or both."""
import ctypes
import dataclasses
import threading
import warnings
from typing import Any, NamedTuple

import torch

from ._loading import native

FLOAT_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}

# A plain copy outlasts this many products, so a weight that a model reads at every step is unpacked only once.
_PRODUCTS_AFTER_A_READ = 2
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
    """Where a tensor's elements lie among those of the whole weight."""

    size: tuple[int, ...]
    stride: tuple[int, ...]
    offset: int
    dtype: torch.dtype

    @staticmethod
    def of(tensor: torch.Tensor) -> "View":
        return View(tuple(tensor.shape), tensor.stride(), tensor.storage_offset(), tensor.dtype)

    @property
    def span(self) -> int:
        """The elements from its first to its last, with any gaps."""
        return 1 + sum((size - 1) * stride for size, stride in zip(self.size, self.stride)) if all(self.size) else 0


def holders(tensor: torch.Tensor) -> int:
    """How many tensors have its memory. PyTorch also counts the storage's Python object."""
    storage = tensor.untyped_storage()
    if hasattr(torch._C, "_storage_Use_Count"):
        return int(torch._C._storage_Use_Count(storage._cdata)) - 1
    # Older releases have that function only with CUDA. In those, the count follows the pointer to the virtual table.
    return ctypes.c_uint32.from_address(storage._cdata + ctypes.sizeof(ctypes.c_void_p)).value - 1


def _part(flat: torch.Tensor, view: View) -> torch.Tensor:
    flat = flat.view(view.dtype)
    return flat.as_strided(view.size, view.stride, flat.storage_offset() + view.offset)


class Store:
    """A read unpacks the values, and after a write the next product packs them again.

    A tensor outside the store may have the plain values too, and write to them unseen. While one does, every product checks them.
    """

    def __init__(self, values: torch.Tensor, packing: Packing) -> None:
        values = values.detach().contiguous() if 0 in values.stride() else values.detach()
        self.packing = packing
        self.whole = View.of(values)._replace(offset=0)
        self.packed: Any = None
        is_matrix = values.dim() == 2 and values.dtype in FLOAT_NAMES
        self._matrix = View.of(self._turned(values))._replace(offset=0) if is_matrix else None
        self._lock = threading.RLock()
        self._plain: torch.Tensor | None = values.as_strided([self.whole.span], [1]).detach()
        self._checksum: int | None = None  # of the plain values that the packed form stands for
        self._may_differ = True
        self._products_to_hold = 0
        self._rounded_read_as: torch.dtype | None = None  # set once an edit may build on rounded values

    @property
    def packed_dtype(self) -> str | None:
        return self.packing.dtype or FLOAT_NAMES.get(self.whole.dtype)

    @property
    def is_held_elsewhere(self) -> bool:
        """Whether another tensor or process has the plain values."""
        return self._plain is not None and (holders(self._plain) > 1 or self._plain.is_shared())

    def pack(self) -> None:
        """Packs a new store, or raises a RuntimeError with the reason."""
        self.packed, self._checksum, self._may_differ = self._packed_as(self.packed_dtype), native.checksum(self._plain), False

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
            vars(store).update(vars(self), _lock=threading.RLock(), _plain=None if self._plain is None else self._plain.clone())
            return store

    def read(self, view: View, *, to_write: bool = False) -> torch.Tensor:
        """Part of the plain values, and not a copy of them."""
        with self._lock:
            if self._plain is None:
                self._fill(self._unpacked(self.packed))
                self._checksum = native.checksum(self._plain)
                if self._rounds:
                    self._rounded_read_as = self.whole.dtype
            self._products_to_hold = _PRODUCTS_AFTER_A_READ
            self._may_differ |= to_write
            return _part(self._plain, view)

    def write(self, view: View, values: torch.Tensor) -> None:
        with self._lock:
            if self._plain is None and view == self.whole:  # as in load_state_dict, which needs no old values
                self._fill(values)
                self._checksum, self._may_differ = None, True
            else:
                self.read(view, to_write=True).copy_(values)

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
            if self._matrix is None:
                return None
            held = self.is_held_elsewhere
            if (held or self._may_differ) and (checksum := native.checksum(self._plain)) != self._checksum:
                self.packed, self._checksum = self._repacked(), checksum
            self._may_differ = held  # the holder may write, and let go, before the next product
            self._products_to_hold -= 1
            if self.packed is not None and self._products_to_hold <= 0 and not (held or self.packing.tied):
                self._plain = None
            return self.packed

    def _fill(self, values: torch.Tensor) -> None:
        with torch.inference_mode(False):
            plain = torch.empty(self.whole.span, dtype=self.whole.dtype, device="cpu")
            _part(plain, self.whole).copy_(values.detach())
        self._plain = plain

    @property
    def _values(self) -> torch.Tensor:
        return _part(self._plain, self.whole)

    @property
    def _rounds(self) -> bool:
        return self.packed_dtype not in ("fp32", FLOAT_NAMES.get(self.whole.dtype))

    def _turned(self, matrix: torch.Tensor) -> torch.Tensor:
        return matrix.t() if self.packing.transposed else matrix

    def _unpacked(self, packed: Any) -> torch.Tensor:
        return self._turned(packed.unpack())

    def _packed_as(self, dtype: str | None) -> Any:
        return native.PackedLayer(self.packing.name, self._turned(self._values).contiguous(), dtype, self.packing.group_size)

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
        old = self._unpacked(self.packed).to(self._rounded_read_as).to(self.whole.dtype)
        edit = (self._values.float() - old).norm()
        if edit == 0:
            return self.packed
        packed = self._packed_as(self.packed_dtype)
        if (self._unpacked(packed) - self._values.float()).norm() > _MOST_ERROR_OF_AN_EDIT * edit:
            raise RuntimeError("rounding it a second time would lose the edit. Edit a model before rvvgemm.optimize.")
        return packed
