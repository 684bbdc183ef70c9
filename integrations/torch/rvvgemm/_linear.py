"""Adapts the modules that own a packed weight. An nn.Linear then reaches the kernel without the dispatcher."""
import types
from collections.abc import Callable
from typing import Any

import torch

from ._install import install
from ._store import Packing
from ._weight import PLAIN_TYPES, PackedWeight, is_kernel_operand


def _is_observed(x: torch.Tensor) -> bool:
    """Whether any part of PyTorch has to see the product: a tracer, a transform or a mode."""
    return bool(torch.compiler.is_compiling() or torch.overrides.has_torch_function_unary(x)
                or torch._C._len_torch_dispatch_stack() or torch._C._is_tracing()
                or torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0)


def _apply(module: torch.nn.Module, convert: Callable[[torch.Tensor], torch.Tensor], *args: Any, **kwargs: Any) -> Any:
    """For `to` and its like. nn.Module swaps an unchanged tensor subclass with itself, which fails while a graph holds it."""
    with torch.no_grad():
        packed = {key: weight for key, weight in module._parameters.items() if isinstance(weight, PackedWeight)}
        converted = {id(weight): convert(weight) for weight in packed.values()}
    unchanged = {key: weight for key, weight in packed.items() if converted[id(weight)] is weight}
    module._parameters.update(dict.fromkeys(unchanged))
    usual = torch.nn.Linear._apply if isinstance(module, PackedLinear) else type(module)._apply
    try:
        return usual(module, lambda tensor: converted[id(tensor)] if id(tensor) in converted else convert(tensor),
                     *args, **kwargs)
    finally:
        module._parameters.update(unchanged)


class _Product(torch.autograd.Function):
    """For a model that runs without torch.no_grad()."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, weight: PackedWeight, bias: torch.Tensor | None) -> torch.Tensor:
        context.save_for_backward(x if weight.requires_grad else None, weight)
        return weight.store.linear(x, weight.place, bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (x, weight), (for_x, for_weight, for_bias) = context.saved_tensors, context.needs_input_grad
        rows = gradient.reshape(-1, len(weight))
        return (gradient @ weight if for_x else None, rows.T @ x.reshape(-1, weight.shape[1]) if for_weight else None,
                rows.sum(0) if for_bias else None)


def _multiply(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, direct: bool) -> torch.Tensor:
    """F.linear. `direct` tells whether it may bypass the dispatcher."""
    if isinstance(weight, PackedWeight) and isinstance(x, torch.Tensor) and is_kernel_operand(x):
        if torch.is_autocast_enabled("cpu") and is_kernel_operand(weight):
            # Autocast would unpack the weight to convert it.
            with torch.autocast("cpu", enabled=False):
                y = _multiply(x.to(weight.dtype), weight, None if bias is None else bias.to(weight.dtype), direct)
            return y.to(torch.get_autocast_dtype("cpu"))
        if direct and type(x) is torch.Tensor and (bias is None or type(bias) in PLAIN_TYPES
                                                   and bias.shape == weight.place.size[:1]):
            return _Product.apply(x, weight, bias) if torch.is_grad_enabled() else weight.store.linear(x, weight.place, bias)
    return torch.nn.functional.linear(x, weight, bias)


class PackedLinear(torch.nn.Linear):
    """Computes what nn.Linear does, whatever its weight and bias have become, but with less overhead for a packed weight."""

    _apply = _apply

    def __init__(self, linear: torch.nn.Linear, dtype: str, group_size: int = 128, name: str = "linear") -> None:
        """Has a packed copy of the weight of `linear`, and shares its bias."""
        torch.nn.Module.__init__(self)
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.weight = torch.nn.Parameter(linear.weight.detach().clone(), linear.weight.requires_grad)
        self.register_parameter("bias", linear.bias)
        self.train(linear.training)
        install([(self, "weight")], Packing(name, dtype, group_size))

    def forward(self, input: torch.Tensor) -> torch.Tensor:  # nn.Linear's name for it
        if not torch.jit.is_scripting():
            return self._forward(input)
        return torch.nn.functional.linear(input, self.weight, self.bias)

    def _forward(self, x: torch.Tensor) -> torch.Tensor:
        direct, own = not _is_observed(x), self._parameters
        if direct and "weight" in own and "bias" in own:  # nn.Module's __getattr__ is slow, but tracers rely on it
            return _multiply(x, own["weight"], own["bias"], direct)
        return _multiply(x, self.weight, self.bias, direct)

    def extra_repr(self) -> str:
        weight = self._parameters.get("weight")
        return f"{super().extra_repr()}, dtype={weight.store.packed_dtype if isinstance(weight, PackedWeight) else 'unpacked'}"


def adapt(module: torch.nn.Module) -> None:
    if type(module) is torch.nn.Linear:
        module.__class__ = PackedLinear
    elif not isinstance(module, PackedLinear):
        module._apply = types.MethodType(_apply, module)
