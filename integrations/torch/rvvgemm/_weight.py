"""The tensor that takes the place of a layer's weight."""
import copy
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.dlpack import from_dlpack, to_dlpack

from . import _raw_memory
from ._graph import new_handle, store_of
from ._store import FLOAT_NAMES, Store, View

aten, ours = torch.ops.aten, torch.ops.rvvgemm
PLAIN_TYPES = torch.Tensor, torch.nn.Parameter
# Autocast acts on the operators that these call, and is off in __torch_dispatch__.
_FUSED_MODULES = aten._transformer_encoder_layer_fwd.default, aten._native_multi_head_attention.default
# These hand on their operand's memory, though their schemas do not say so.
_ALIASING = aten._unsafe_view, aten.set_, aten.unsafe_split, aten.unsafe_split_with_sizes
_RECORDING_MODES = torch._C._TorchDispatchModeKey.FAKE, torch._C._TorchDispatchModeKey.PROXY


class PackedWeight(torch.Tensor):
    """A view of a store, which behaves as the plain tensor would. A matrix product with it runs on the packed form.

    It has no __torch_function__, since PyTorch's own modules take other paths, with other results, for a weight that has.
    """

    __torch_function__ = torch._C._disabled_torch_function_impl

    handle: torch.Tensor
    place: View

    def __new__(cls, handle: torch.Tensor, place: View) -> "PackedWeight":
        self: PackedWeight = torch.Tensor._make_wrapper_subclass(cls, place.size, place.stride, place.offset,
                                                                 dtype=place.dtype, device=handle.device)
        self.handle, self.place = handle, place
        if type(handle) is torch.Tensor:
            _raw_memory.guard(self)
        return self

    @staticmethod
    def of(store: Store) -> "PackedWeight":
        return PackedWeight(new_handle(store), store.whole)

    @property
    def store(self) -> Store:
        return store_of(self.handle)

    @property
    def is_traced(self) -> bool:
        """Whether it only stands for a weight, while PyTorch records a graph."""
        return type(self.handle) is not torch.Tensor or any(map(torch._C._get_dispatch_mode, _RECORDING_MODES))

    @property
    def _is_inspected(self) -> bool:
        """A compiler asks for the memory only to tell which tensors share it."""
        return self.is_traced or torch._guards.TracingContext.try_get() is not None

    def plain(self, *, to_write: bool = False) -> torch.Tensor:
        return ours.read(self.handle, *self.place) if self.is_traced else self.store.read(self.place, to_write=to_write)

    def overwrite(self, values: torch.Tensor) -> None:
        if self.is_traced:
            self.handle.copy_(ours.edited(self.handle, *self.place, values))
        else:
            self.store.write(self.place, values)

    def __tensor_flatten__(self) -> tuple[list[str], tuple[int, torch.dtype]]:
        return ["handle"], (self.place.offset, self.place.dtype)

    @staticmethod
    def __tensor_unflatten__(inner: dict[str, torch.Tensor], rest: tuple[int, torch.dtype], size: Any,
                             stride: Any) -> "PackedWeight":
        return PackedWeight(inner["handle"], View(tuple(size), tuple(stride), *rest))

    @classmethod
    def __torch_dispatch__(cls, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if operator in (aten.mm.default, aten.addmm.default) and not kwargs and (product := _product(*args[::-1])) is not None:
            return product
        if operator is aten.embedding.default and isinstance(args[0], PackedWeight) and args[0].is_traced:
            return ours.embedding(args[0].handle, *args[0].place, args[1])
        if operator is aten.copy_.default and isinstance(args[0], PackedWeight):
            args[0].overwrite(args[1].plain() if isinstance(args[1], PackedWeight) else args[1])
            return args[0]
        # Under inference_mode, such operators as `linear` and `reshape` arrive whole. Nested tensors need them so.
        nested = any(isinstance(argument, torch.Tensor) and argument.is_nested for argument in args)
        if not nested and (result := operator.decompose(*args, **kwargs)) is not NotImplemented:
            return result
        if operator in _FUSED_MODULES and not any(weight.is_traced for weight in args if isinstance(weight, PackedWeight)):
            with torch.overrides.enable_reentrant_dispatch(), torch.no_grad():
                return _on_plain_values(operator, args, kwargs)
        if operator.is_view:
            return _view(operator, args[0], args[1:], kwargs)
        return _on_plain_values(operator, args, kwargs)

    # The rest is what PyTorch does to a tensor without the dispatcher.

    @property
    def data(self) -> Any:
        return torch._C.TensorBase.data.__get__(self)

    @data.setter
    def data(self, values: torch.Tensor) -> None:
        if not isinstance(values, PackedWeight):
            if not values.is_cpu or values.layout != torch.strided:
                raise RuntimeError(f"a packed weight of rvvgemm's is dense and on the CPU, and cannot become {values.type()}")
            with torch.inference_mode(self.is_inference()):
                values = PackedWeight.of(self.store.successor(values))
        torch._C.TensorBase.data.__set__(self, values)
        self.handle, self.place = values.handle, values.place

    def set_(self, source: torch.Tensor) -> "PackedWeight":
        self.data = source
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "PackedWeight":
        store = self.store
        if id(store) not in memo:
            memo[id(store)] = new_handle(store.copy())
        twin: PackedWeight = PackedWeight(memo[id(store)], self.place).requires_grad_(self.requires_grad)
        twin.__dict__.update(copy.deepcopy({key: value for key, value in vars(self).items() if key not in vars(twin)}, memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Packed weights are no storage format, so a file gets the plain tensor."""
        values = self.plain(to_write=True).detach()  # copy.copy shares it
        kind = torch.nn.Parameter if isinstance(self, torch.nn.Parameter) else torch.Tensor.requires_grad_
        return kind(values, self.requires_grad).__reduce_ex__(protocol)

    def __repr__(self, **_options: Any) -> str:
        return f"PackedWeight({self.place if self.is_traced else self.plain()})"

    def __format__(self, specification: str) -> str:
        return repr(self) if self.is_traced else format(self.plain(), specification)

    def tolist(self) -> Any:
        return self.plain().tolist()

    def data_ptr(self) -> Any:
        return 0 if self._is_inspected else self.plain(to_write=True).data_ptr()

    def untyped_storage(self) -> Any:
        if self._is_inspected:
            return super().untyped_storage()
        # The same memory in a storage of its own, which counts as a holder for as long as it lives.
        whole = self.store.whole
        return from_dlpack(to_dlpack(self.store.read(View((whole.span,), (1,), 0, whole.dtype), to_write=True))).untyped_storage()

    def numpy(self, **options: Any) -> Any:
        return self.plain(to_write=True).detach().requires_grad_(self.requires_grad).numpy(**options)

    def __dlpack__(self, **options: Any) -> Any:
        return self.plain(to_write=True).detach().requires_grad_(self.requires_grad).__dlpack__(**options)

    def share_memory_(self) -> "PackedWeight":
        self.plain().share_memory_()
        return self

    def is_shared(self) -> Any:
        return self.plain().is_shared()


def is_kernel_operand(tensor: torch.Tensor) -> bool:
    return bool(tensor.dtype in FLOAT_NAMES and tensor.is_cpu and tensor.layout is torch.strided and not tensor.is_nested)


def _product(right: torch.Tensor, left: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor | None:
    """left @ right + bias as a linear layer, if it is one."""
    weight, x = (right, left) if isinstance(right, PackedWeight) else (left, right)
    if not isinstance(weight, PackedWeight) or weight.dim() != 2 or x.dim() != 2:
        return None
    if bias is not None and (weight is left or bias.shape != right.shape[1:]):
        return None
    for other in x, bias:
        if other is not None and (hasattr(other, "__tensor_flatten__") or not is_kernel_operand(other)):
            return None
    place = weight.place
    if weight is left:
        x = x.t()
    else:
        place = View(place.size[::-1], place.stride[::-1], place.offset, place.dtype)
    y = ours.linear(weight.handle, *place, x, bias) if weight.is_traced else weight.store.linear(x, place, bias)
    return y.t().contiguous() if weight is left else y


def _view(operator: Any, weight: PackedWeight, args: Any, kwargs: Any) -> Any:
    """A view shares the store, so an edit through it takes effect. A tensor without data works out where it lies."""
    size, stride, offset, dtype = weight.place
    with torch.inference_mode(weight.is_inference()):
        if operator is aten.t.default and len(size) == 2:  # part of every F.linear
            return PackedWeight(weight.handle, View(size[::-1], stride[::-1], offset, dtype))
        if operator in (aten._conj.default, aten._neg_view.default):  # which a View cannot describe
            return operator(weight.plain(to_write=True))
        layout = weight.handle.new_empty(1 << 48, dtype=dtype, device="meta").as_strided(size, stride, offset)
        return tree_map_only(torch.Tensor, lambda view: PackedWeight(weight.handle, View.of(view)),
                             operator(layout, *args, **kwargs))


def _on_plain_values(operator: Any, args: Any, kwargs: Any) -> Any:
    given = dict(zip((argument.name for argument in operator._schema.arguments), args)) | kwargs
    written = {id(leaf): leaf for argument in operator._schema.arguments if argument.alias_info and argument.alias_info.is_write
               for leaf in tree_leaves(given.get(argument.name)) if isinstance(leaf, PackedWeight)}
    if written and torch.Tag.inplace_view in operator.tags:
        raise RuntimeError(f"{operator} would change the layout of a packed weight of rvvgemm's; assign to its .data instead")
    edited = {key: weight.plain(to_write=True) for key, weight in written.items()}
    aliasing = operator.overloadpacket in _ALIASING
    args, kwargs = tree_map_only(
        PackedWeight, lambda weight: edited[id(weight)] if id(weight) in edited else weight.plain(to_write=aliasing),
        (args, kwargs))
    result = operator(*args, **kwargs)
    for key, weight in written.items():
        if weight.is_traced:
            weight.overwrite(edited[key])
    weights = {id(values): written[key] for key, values in edited.items()}
    return tree_map_only(torch.Tensor, lambda tensor: weights.get(id(tensor), tensor), result)
