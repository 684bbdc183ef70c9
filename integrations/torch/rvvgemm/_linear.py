"""The module that takes the place of an nn.Linear."""
from typing import Any, NoReturn

import torch

from ._loading import native


class _InferenceOnly(torch.autograd.Function):
    """Lets a model run without torch.no_grad(), and stops a backward pass."""

    @staticmethod
    def forward(_context: Any, layer: "PackedLinear", x: torch.Tensor, *_parameters: torch.Tensor | None) -> torch.Tensor:
        return layer.multiply(x)

    @staticmethod
    def backward(_context: Any, _gradient: torch.Tensor) -> NoReturn:
        raise RuntimeError("rvvgemm's layers are for inference, and have no gradients. "
                           "Train the original model, and call rvvgemm.optimize afterwards.")


class PackedLinear(torch.nn.Module):
    """Holds a packed copy of a linear layer's weight, and not the original."""

    def __init__(self, linear: torch.nn.Linear, dtype: str, group_size: int = 128, name: str = "linear") -> None:
        super().__init__()
        self.in_features, self.out_features, self.packed_dtype = linear.in_features, linear.out_features, dtype
        self.packed = native.PackedLayer(name, linear.weight.detach().contiguous(), dtype, group_size)
        # Neither a parameter nor a buffer, so that it stays FP32 when the model is converted.
        self.packed_bias = None if linear.bias is None else linear.bias.detach().float().contiguous()
        # Models ask a layer's weight for its dtype and its device, so an empty one remains.
        self.weight = torch.nn.Parameter(linear.weight.new_empty(0), linear.weight.requires_grad)
        self.bias = linear.bias
        self.train(linear.training)

    def multiply(self, x: torch.Tensor) -> torch.Tensor:
        y = x.new_empty((*x.shape[:-1], self.out_features))
        self.packed.multiply(x.contiguous(), self.packed_bias, y)
        return y

    @torch.compiler.disable
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return _InferenceOnly.apply(self, x, self.weight, self.bias) if torch.is_grad_enabled() else self.multiply(x)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, dtype={self.packed_dtype}"

    def __getstate__(self) -> NoReturn:
        raise RuntimeError("rvvgemm's packed weights cannot be saved or copied. "
                           "Save the original model, and call rvvgemm.optimize after loading it.")

    def _save_to_state_dict(self, *_arguments: Any) -> NoReturn:
        self.__getstate__()
