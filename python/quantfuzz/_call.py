"""One call that is given by keywords, as verify and reference take it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from quantfuzz import _engine
from quantfuzz._arguments import LAYOUT_KEYS, Operator, Recipe, word
from quantfuzz._arrays import Array, Packed, as_array, is_array, marked_dtype, numpy_dtype, pack, pack_codes
from quantfuzz._packed_inputs import with_inputs_unpacked


class Call(NamedTuple):
    op: str
    version: int  # The least version of the contract. What the call holds may need a later one.
    inputs: dict[str, Packed]
    attrs: dict[str, str]


def _literal_dtype(op: Operator, name: str, value: object, earlier: dict[str, Packed]) -> str:
    """The dtype of an input that is given as a Python number or list."""
    if name == "group_index":
        return "int64"
    if name == "x":
        return "int8" if op.name == "antiquant" else "float32"
    if name == "offset" and op.name == "quantize" and np.array(value).dtype.kind == "i":
        return "int32"
    if (
        name == "offset"
        and op.name != "quantize"
        and "scale" in earlier
        and "float8" not in earlier["scale"][0]
    ):
        return earlier["scale"][0]
    return earlier["x"][0] if op.name == "ascend_quant" and "x" in earlier else "float32"


def _literal(value: object, dtype: str) -> Array:
    wanted = numpy_dtype(dtype)
    if wanted.kind != "i":
        return np.array(value, wanted)
    numbers = np.array(value)
    if numbers.dtype == object:
        raise ValueError(f"holds a value that is no {dtype}")
    with np.errstate(invalid="ignore"):
        array = numbers.astype(wanted)
    if (changed := numbers[array != numbers]).size:
        raise ValueError(f"holds {changed[0]}, which is no {dtype}")
    return array


def _pack_input(
    op: Operator, name: str, value: object, dtype: str | None, earlier: dict[str, Packed]
) -> Packed:
    """`dtype` is what an array of int8 or uint8 holds the codes of, if it is named."""
    typed = is_array(value) and not isinstance(value, np.float64 | np.int64)
    array = as_array(value) if typed else _literal(value, _literal_dtype(op, name, value, earlier))
    if dtype is not None and array.dtype in (np.int8, np.uint8):
        return pack_codes("it", array, _engine.dtype_name(dtype))
    return pack(array, _engine.dtype_name(array.dtype.name))


def _with_named_format(op: Operator, call: dict[str, Any]) -> dict[str, Any]:
    """Adds what a named format fixes and the call leaves out."""
    clauses = op.clauses
    implied: dict[str, Any] = {key: clauses[key] for key in (*op.defaults, *LAYOUT_KEYS) if key in clauses}
    if "block" in implied and "x" in call:  # Its tiles lie along the last dimension, whatever the rank.
        shape = tuple(call.get("x_shape", np.shape(call["x"])))
        *leading, extent = implied["block"].split("x")
        # The tiles of a format for vectors would run on from one row into the next.
        if not leading and "block" not in call and math.prod(shape[:-1]) > 1 and shape[-1] % int(extent):
            raise ValueError(
                f"tiles of {extent} cross rows of {shape[-1]}; flatten x, or give x_shape if it is packed"
            )
        implied["block"] = [1] * (len(shape) - 1) + [extent]
    if "zero_point" in clauses:
        implied["offset"] = np.array([int(clauses["zero_point"])], np.int8)
    return implied | call


def _holds_bytes(value: object) -> bool:
    return is_array(value) and as_array(value).dtype == np.uint8


def _meaning_of_bytes(x: object, as_on_ascend: bool) -> str | None:
    """The dtype whose codes an `x` of uint8 holds, if that is not uint8 itself."""
    if not _holds_bytes(x):
        return None
    # The Ascend kernel cannot take uint8, so under its recipes such an array can only be hifloat8.
    return marked_dtype(as_array(x)) or ("hifloat8" if as_on_ascend else None)


def split_call(name: str, recipe: Recipe, keywords: Mapping[str, Any]) -> tuple[Call, str]:
    """The call, and the text of its recipe."""
    asked = Operator.named(name, recipe=recipe)
    op = Operator.named(name, recipe=recipe, at_least=_engine.LATEST_CONTRACT)
    call = _with_named_format(op, {key: value for key, value in keywords.items() if value is not None})
    x_dtype = call.pop("x_dtype", None)
    is_new = "block" in call or "global_scale" in call
    if x_dtype is None and op.name == "antiquant" and "x" not in op.clauses:
        x_dtype = _meaning_of_bytes(call.get("x"), asked.adds_offset and asked.version == 1 and not is_new)
    if x_dtype is not None:
        x_dtype = _engine.dtype_name(word(x_dtype))
    version = op.version if is_new or x_dtype not in (None, "hifloat8") else asked.version
    dtypes: dict[str, str] = {
        key: op.clauses[key] for key in op.inputs if op.clauses.get(key, "none") != "none"
    }
    if x_dtype is not None:
        dtypes["x"] = x_dtype
    # Only the latest version of antiquant takes uint8.
    if op.name == "antiquant" and "x" not in dtypes and _holds_bytes(call.get("x")):
        version = op.version

    if op.name == "antiquant":
        call = with_inputs_unpacked(call, dtypes)

    inputs: dict[str, Packed] = {}
    for key in (each for each in op.inputs if each in call):
        try:
            inputs[key] = _pack_input(op, key, call[key], dtypes.get(key), inputs)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    attrs = {key: word(value) for key, value in call.items() if key not in op.inputs}
    if "y_dtype" not in attrs:
        raise ValueError("y_dtype is required")
    return Call(op.name, version, inputs, attrs), op.recipe
