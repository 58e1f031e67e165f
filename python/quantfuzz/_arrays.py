"""Between the engine's packed bytes and NumPy or torch arrays."""

import math
import sys
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
# From the engine: dtype, shape, how many elements are stored (they repeat to fill the shape), their bytes.
Stored: TypeAlias = tuple[str, Shape, int, bytes]
# To the engine: dtype, shape, bytes.
Packed: TypeAlias = tuple[str, Shape, npt.NDArray[np.uint8]]
OutputTypes: TypeAlias = dict[str, tuple[str, Shape]]  # The dtype and shape of each, by name.

NARROW_DTYPES = ("bfloat16", "int4", "float8_e4m3fn", "float8_e5m2")
_VECTOR_BYTES = 64


class WrongOutput(ValueError):
    """A result that does not have the form of the operator's outputs."""


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "hifloat8":
        return np.dtype(np.uint8)
    return np.dtype(getattr(ml_dtypes, name) if name in NARROW_DTYPES else name)


def stored_elements(stored: Stored) -> Array:
    name, _, count, data = stored
    raw = np.frombuffer(data, np.uint8)
    if name == "int4":
        raw = np.stack([raw & 0xF, raw >> 4], axis=-1).reshape(-1)[:count]
    return raw.view(numpy_dtype(name))


def unpack(stored: Stored, address: int = 0) -> Array:
    """A new, writable array that is as far from a vector's alignment as `address` is."""
    shape = stored[1]
    elements = stored_elements(stored)
    if elements.size != math.prod(shape):
        elements = np.resize(elements, shape)
    memory = np.zeros(elements.nbytes + _VECTOR_BYTES, np.uint8)
    start = (address - memory.ctypes.data) % _VECTOR_BYTES
    array = memory[start : start + elements.nbytes].view(elements.dtype).reshape(shape)
    array[...] = elements.reshape(shape)
    return array


def pack(array: Array, name: str) -> Packed:
    raw: Array = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if name == "int4":
        nibbles = np.append(raw, np.uint8(0)) if raw.size % 2 else raw
        raw = nibbles[0::2] & 0xF | nibbles[1::2] << 4
    return name, array.shape, raw


def is_array(value: object) -> bool:
    return hasattr(value, "__array__")


def as_array(value: Any) -> Array:
    """From NumPy, torch (on any device, quantized or not) or whatever else NumPy can read."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        value = (value.int_repr() if value.is_quantized else value).detach().cpu()
        name = str(value.dtype).removeprefix("torch.")
        if name in NARROW_DTYPES:
            bits: Array = value.view(torch.int16 if name == "bfloat16" else torch.uint8).numpy()
            return bits.view(numpy_dtype(name))
        value = value.numpy()
    array = np.asarray(value)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _pack_output(label: str, value: object, name: str, shape: Shape) -> Packed:
    if not is_array(value):
        raise WrongOutput(f"{label} is {type(value).__name__}, and must be an array")
    array = as_array(value)
    # PyTorch has no int4, so its kernels return such codes in int8.
    widened = name == "int4" and array.dtype == np.int8
    if not widened and array.dtype != numpy_dtype(name) and array.dtype.name != name:
        wanted = "uint8, for the codes of hifloat8" if name == "hifloat8" else name
        raise WrongOutput(f"{label} has dtype {array.dtype}, and must have dtype {wanted}")
    if array.shape != shape:
        raise WrongOutput(f"{label} has shape {array.shape}, and must have shape {shape}")
    if widened and (outside := array[(array < -8) | (array > 7)]).size:
        raise WrongOutput(f"{label} holds {outside[0]}, which is no int4")
    return pack(array, name)


def pack_outputs(result: object, types: OutputTypes) -> list[Packed]:
    """Checks what a kernel returned. Raises WrongOutput."""
    if len(types) == 1:
        result = [result]
    if not isinstance(result, tuple | list) or len(result) != len(types):
        noun = "pair" if len(types) == 2 else "tuple"
        raise WrongOutput(
            f"the result is {type(result).__name__}, and must be the {noun} ({', '.join(types)})"
        )
    packed = []
    for value, (label, (dtype, shape)) in zip(result, types.items(), strict=True):
        kept_dimension = label != "y" and is_array(value) and as_array(value).shape == (*shape, 1)
        packed.append(_pack_output(label, as_array(value)[..., 0] if kept_dimension else value, dtype, shape))
    return packed
