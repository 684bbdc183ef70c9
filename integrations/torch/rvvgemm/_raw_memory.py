"""Makes C++ code that reads a packed weight's memory raise an error. There is no such memory, so it would crash."""
import functools
from collections.abc import Callable
from typing import Any

import torch

_REFUSAL = ("rvvgemm has packed this weight, so it has no memory for torch.jit.save, a C++ extension or another tensor's .data. "
            "Use a clone() of it, or the model from before rvvgemm.optimize.")
_refuse_access = getattr(torch._C, "_set_storage_data_ptr_access_error_msg", None)


def guard(weight: torch.Tensor) -> None:
    if _refuse_access is not None:
        _refuse_access(torch.Tensor.untyped_storage(weight)._cdata, _REFUSAL)
    else:
        torch._C._set_throw_on_mutable_data_ptr(weight)
        _guard_readers(weight.__class__)


@functools.cache
def _guard_readers(kind: type) -> None:
    """Older releases of PyTorch guard only a pointer that may be written through, so those that read need checks."""
    def assign(tensor: torch.Tensor, values: torch.Tensor) -> None:
        if isinstance(values, kind):
            raise RuntimeError(_REFUSAL)
        torch._C.TensorBase.data.__set__(tensor, values)

    def checked(save: Callable[..., Any]) -> Callable[..., Any]:
        def method(module: Any, *args: Any, **kwargs: Any) -> Any:
            frozen = [node.t("value") for name in module._c._method_names()
                      for node in module._c._get_method(name).graph.findAllNodes("prim::Constant")
                      if node.hasAttribute("value") and node.kindOf("value") == "t"]
            if any(isinstance(tensor, kind) for tensor in (*module.parameters(), *frozen)):
                raise RuntimeError(_REFUSAL)
            return save(module, *args, **kwargs)
        return method

    torch.Tensor.data = property(torch._C.TensorBase.data.__get__, assign)
    for owner in torch.jit.ScriptModule, torch.jit.RecursiveScriptModule:
        owner.save, owner.save_to_buffer = checked(owner.save), checked(owner.save_to_buffer)
