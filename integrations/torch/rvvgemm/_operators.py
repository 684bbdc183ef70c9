"""SGLang's seven RVV linear operators, as torch.ops.sgl_kernel.*."""
import importlib.util
import platform
import warnings

import torch

from ._loading import native

_SCHEMAS = {
    "convert_weight_packed": "(Tensor weight) -> Tensor",
    "weight_packed_linear": "(Tensor mat1, Tensor mat2, Tensor? bias, bool is_packed) -> Tensor",
    "per_token_quant_int8_cpu": "(Tensor A) -> (Tensor, Tensor)",
    "int8_scaled_mm_cpu": "(Tensor mat1, Tensor mat2, Tensor scales1, Tensor scales2, Tensor? bias, ScalarType out_dtype, "
                          "bool is_packed) -> Tensor",
    "int8_scaled_mm_with_quant": "(Tensor mat1, Tensor mat2, Tensor scales2, Tensor? bias, ScalarType out_dtype, "
                                 "bool is_packed) -> Tensor",
    "convert_weight_w4a8_dynamic_packed": "(Tensor weight_q, Tensor scales, int group_size) -> (Tensor, Tensor)",
    "weight_w4a8_dynamic_linear": "(Tensor mat1, Tensor mat2, Tensor scales, Tensor? bias, Tensor? input_permutation, "
                                  "int group_size, bool is_packed) -> Tensor",
}

# The operators last as long as this does.
_library = torch.library.Library("sgl_kernel", "FRAGMENT")


def _is_implemented(name: str) -> bool:
    return hasattr(torch.ops.sgl_kernel, name) and any(
        torch._C._dispatch_has_kernel_for_dispatch_key(f"sgl_kernel::{name}", key)
        for key in ("CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd"))


def register_operators() -> None:
    """The latest implementation wins, but a second schema is an error. So SGLang's own package goes first."""
    if importlib.util.find_spec("sgl_kernel") is not None:
        try:
            importlib.import_module("sgl_kernel")
        except ImportError as error:  # as of a build for CUDA, which must not stop `optimize`
            warnings.warn(f"rvvgemm: SGLang's operators are left alone, because sgl_kernel cannot be imported: {error}")
            return
    # SGLang's operators for other processors have the same names but other layouts, so not one of them may be ours.
    if not platform.machine().startswith("riscv") and any(map(_is_implemented, _SCHEMAS)):
        return
    for name, schema in _SCHEMAS.items():
        if not hasattr(torch.ops.sgl_kernel, name):
            _library.define(name + schema)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            _library.impl(name, getattr(native, name), "CPU")
