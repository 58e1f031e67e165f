"""The kinds of tensor that a kernel can be given: NumPy's, or torch's on any device."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from quantfuzz._arrays import Array, Shape, numpy_dtype

# A tensor, and a function that gives the present bytes of the memory that it is a view of.
Wrapped: TypeAlias = tuple[Any, Callable[[], Array]]

# torch lacks these, or can do next to nothing with them, so each element takes a whole byte.
_HELD_IN_TORCH = {"int2": "int8", "int4": "int8"} | dict.fromkeys(
    ("uint2", "uint4", "nf4", "hifloat8", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn"), "uint8"
)


@dataclass(frozen=True)
class NumPy:
    name = "numpy"
    device = "cpu"

    def holder(self, dtype: str) -> str:
        """The dtype of the tensors that hold elements of `dtype`."""
        return dtype

    def wrap(self, memory: Array, dtype: str, shape: Shape, strides: Shape | None, first: int) -> Wrapped:
        """`strides` and `first` count elements. Without strides the tensor is contiguous."""
        held = numpy_dtype(dtype)
        steps = strides and tuple(stride * held.itemsize for stride in strides)
        return np.ndarray(shape, held, memory, first * held.itemsize, steps), lambda: memory

    def is_usable(self) -> bool:
        return True


@dataclass(frozen=True)
class Torch:
    device: str
    name = "torch"

    def holder(self, dtype: str) -> str:
        return _HELD_IN_TORCH.get(dtype, dtype)

    def wrap(self, memory: Array, dtype: str, shape: Shape, strides: Shape | None, first: int) -> Wrapped:
        torch = importlib.import_module("torch")
        on_device = torch.from_numpy(memory).to(self.device)
        elements = on_device.view(getattr(torch, self.holder(dtype)))
        # A tensor of its own, since torch.compile guards on the base of a view.
        tensor = elements.as_strided(shape, strides or contiguous_strides(shape), first).detach()
        return tensor, (lambda: memory) if self.device == "cpu" else lambda: on_device.cpu().numpy()

    def is_usable(self) -> bool:
        """False after an error that spoils a device's context, such as an illegal address in CUDA."""
        try:
            importlib.import_module("torch").ones(1, device=self.device).cpu()
        except RuntimeError:
            return False
        return True


Library: TypeAlias = NumPy | Torch


def contiguous_strides(shape: Shape, row_gap: int = 0) -> Shape:
    strides = [1]
    for length in reversed(shape[1:]):
        strides.append(strides[-1] * max(length, 1) + (row_gap if len(strides) == 1 else 0))
    return tuple(reversed(strides[: len(shape)]))


def library_named(tensors: str, device: object) -> Library:
    if tensors not in ("numpy", "torch"):
        raise ValueError(f"tensors is {tensors!r}, and must be 'numpy' or 'torch'")
    if tensors == "numpy":
        if str(device) not in ("None", "cpu"):
            raise ValueError(f"device is {str(device)!r}, which needs tensors='torch'")
        return NumPy()
    torch = importlib.import_module("torch")
    try:
        named = torch.device("cpu" if device is None else device)
    except RuntimeError as error:
        raise ValueError(f"device is {device!r}: {error}") from None
    if named.type == "cpu":
        return Torch("cpu")
    backend = getattr(torch, named.type, None)
    if not (hasattr(backend, "device_count") and (named.index or 0) < backend.device_count()):  # type: ignore[union-attr]
        raise ValueError(f"device is {str(named)!r}, and torch finds no such device")
    return Torch(str(named))
