"""Between the engine's packed bytes and NumPy or torch arrays."""

import functools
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

_NARROW_INTEGERS = {"int2": 2, "uint2": 2, "int4": 4, "uint4": 4}
NARROW_BITS = {**_NARROW_INTEGERS, "nf4": 4, "float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6}
_HELD_AS_BYTES = ("nf4", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", "float8_e8m0fnu")
# These travel as their codes, in a uint8 with their name as its metadata, because ml_dtypes lacks them.
CODE_DTYPES = ("hifloat8", "nf4")


class WrongOutput(ValueError):
    """A result that does not have the form of the operator's outputs."""


def is_from_ml_dtypes(name: str) -> bool:
    return hasattr(ml_dtypes, name)


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name in CODE_DTYPES:
        return np.dtype(np.uint8, metadata={"quantfuzz": name})
    return np.dtype(getattr(ml_dtypes, name, name))


def marked_dtype(array: Array) -> str | None:
    """The dtype whose codes an array of uint8 holds, if the array comes from this package."""
    return array.dtype.metadata.get("quantfuzz") if array.dtype.metadata else None


def stored_elements(stored: Stored) -> Array:
    name, _, count, data = stored
    raw = np.frombuffer(data, np.uint8)
    if name == "int4":
        raw = np.stack([raw & 0xF, raw >> 4], axis=-1).reshape(-1)[:count]
    return raw.view(numpy_dtype(name))


def unpack(stored: Stored) -> Array:
    """A new, writable array."""
    return np.resize(stored_elements(stored), stored[1])


def pack(array: Array, name: str) -> Packed:
    raw: Array = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if name == "int4":
        nibbles = np.append(raw, np.uint8(0)) if raw.size % 2 else raw
        raw = nibbles[0::2] & 0xF | nibbles[1::2] << 4
    elif name in NARROW_BITS:
        raw = raw & (2 ** NARROW_BITS[name] - 1)
    return name, array.shape, raw


def is_array(value: object) -> bool:
    return hasattr(value, "__array__")


def as_array(value: Any) -> Array:
    """From NumPy, torch (on any device, quantized or not) or whatever else NumPy can read."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        value = (value.int_repr() if value.is_quantized else value).detach().cpu()
        name = str(value.dtype).removeprefix("torch.")
        if name == "float4_e2m1fn_x2":  # Two codes to a byte, as in the layout low_first.
            value = value.view(torch.uint8)
        elif is_from_ml_dtypes(name):
            bits: Array = value.view(torch.int16 if name == "bfloat16" else torch.uint8).numpy()
            return bits.view(numpy_dtype(name))
        value = value.numpy()
    array = np.asarray(value)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _is_held_in(array: Array, name: str) -> bool:
    """Whether the array is one in which libraries keep the codes of a dtype that they lack."""
    if name in _NARROW_INTEGERS:
        return array.dtype == np.int8 or (array.dtype == np.uint8 and name.startswith("u"))
    return array.dtype == np.uint8 and name in _HELD_AS_BYTES


def _pack_output(label: str, value: object, name: str, shape: Shape) -> Packed:
    if not is_array(value):
        raise WrongOutput(f"{label} is {type(value).__name__}, and must be an array")
    array = as_array(value)
    if label != "y" and array.shape == (*shape, 1):
        array = array[..., 0]
    widened = _is_held_in(array, name)
    if not widened and array.dtype != numpy_dtype(name) and array.dtype.name != name:
        wanted = f"uint8, for the codes of {name}" if name in CODE_DTYPES else name
        raise WrongOutput(f"{label} has dtype {array.dtype}, and must have dtype {wanted}")
    if array.shape != shape:
        raise WrongOutput(f"{label} has shape {array.shape}, and must have shape {shape}")
    if widened:
        _require_codes(label, array, name)
    return pack(array, name)


def _require_codes(label: str, array: Array, name: str) -> None:
    lowest = -(2 ** (NARROW_BITS[name] - 1)) if name.startswith("int") else 0
    highest = lowest + 2 ** NARROW_BITS.get(name, 8) - 1
    if array.size and (array.min() < lowest or array.max() > highest):
        raise WrongOutput(
            f"{label} holds {array[(array < lowest) | (array > highest)][0]}, which is no {name}"
        )


def pack_codes(label: str, array: Array, name: str) -> Packed:
    """An input whose dtype is named, since the array holds only its codes."""
    return _pack_output(label, array, name, array.shape)


def _pack_form(result: object, types: OutputTypes) -> dict[str, Packed]:
    if len(types) == 1:
        result = [result]
    if not isinstance(result, tuple | list) or len(result) != len(types):
        noun = "pair" if len(types) == 2 else "tuple"
        raise WrongOutput(
            f"the result is {type(result).__name__}, and must be the {noun} ({', '.join(types)})"
        )
    return {
        label: _pack_output(label, value, *types[label]) for value, label in zip(result, types, strict=True)
    }


def pack_outputs(result: object, forms: list[OutputTypes]) -> tuple[int, dict[str, Packed]]:
    """Checks what a kernel returned, and gives the first form that it has. Raises WrongOutput."""
    problems = []
    for number, types in enumerate(forms):
        try:
            return number, _pack_form(result, types)
        except WrongOutput as error:
            problems.append(str(error))
    raise WrongOutput("; or, without its layout, ".join(dict.fromkeys(problems)))
