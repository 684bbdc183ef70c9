"""SGLang's seven RVV linear operators, as torch.ops.sgl_kernel.*."""
import importlib.util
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


def register_operators() -> None:
    """The latest implementation wins, but a second schema is an error. So SGLang's own package goes first."""
    if importlib.util.find_spec("sgl_kernel") is not None:
        importlib.import_module("sgl_kernel")
    for name, schema in _SCHEMAS.items():
        if not hasattr(torch.ops.sgl_kernel, name):
            _library.define(name + schema)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            _library.impl(name, getattr(native, name), "CPU")
