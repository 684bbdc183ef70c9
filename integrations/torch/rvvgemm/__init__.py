"""librvvgemm's kernels in PyTorch.

`optimize` packs the weights of a model's linear layers. Importing the package also makes SGLang's RVV operators,
torch.ops.sgl_kernel.*, run on these kernels, unless SGLang has its own for another processor.
"""
from ._linear import PackedLinear
from ._operators import register_operators
from ._optimize import Report, optimize

__all__ = ["PackedLinear", "Report", "optimize"]

register_operators()
