"""Loads the compiled module, on PyTorch's own OpenMP runtime."""
import ctypes
import importlib
import os
from typing import Any

import torch


def _share_openmp_runtime() -> None:
    """The module links no runtime of its own, and takes the one that is global when it is loaded."""
    function = getattr(ctypes.CDLL(torch._C.__file__), "omp_get_thread_num", None)
    if function is None:
        raise ImportError("rvvgemm runs on PyTorch's OpenMP threads, and this PyTorch was built without OpenMP")
    found = (ctypes.c_char_p * 4)()  # a Dl_info, which begins with the library's path
    ctypes.CDLL(None).dladdr(function, found)
    ctypes.CDLL(os.fsdecode(found[0] or b""), os.RTLD_GLOBAL | os.RTLD_NOLOAD)


_share_openmp_runtime()
native: Any = importlib.import_module("._native", __package__)
