"""Between quantfuzz's NumPy arrays and dtype names, and PyTorch's."""

from typing import Any

import numpy.typing as npt
import torch

Array = npt.NDArray[Any]


def dtype(name: str) -> Any:
    return getattr(torch, name)


def tensor(array: Array) -> Any:
    """torch.from_numpy, which by itself refuses the types of ml_dtypes.

    The 4- and 6-bit floats become their codes, one to a byte, and the narrow integers become 8-bit ones.
    """
    name = array.dtype.name
    if name in ("int2", "int4", "uint2", "uint4"):
        return torch.from_numpy(array.astype(name[:-1] + "8"))
    if name.startswith(("float4", "float6")):
        return torch.from_numpy(array.view("uint8"))
    return torch.from_numpy(array.view(f"int{8 * array.itemsize}")).view(dtype(name))
