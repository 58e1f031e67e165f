"""One call that is given by keywords, as verify and reference take it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from quantfuzz import _engine
from quantfuzz._arguments import LAYOUT_KEYS, Operator, Recipe, word
from quantfuzz._arrays import Array, Packed, as_array, is_array, numpy_dtype, pack, pack_codes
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


def split_call(name: str, recipe: Recipe, keywords: Mapping[str, Any]) -> tuple[Call, str]:
    """The call, and the text of its recipe."""
    asked = Operator.named(name, recipe=recipe)
    op = Operator.named(name, recipe=recipe, at_least=_engine.LATEST_CONTRACT)
    call = _with_named_format(op, {key: value for key, value in keywords.items() if value is not None})
    x_dtype = call.pop("x_dtype", None)
    version = (
        op.version if x_dtype is not None or "block" in call or "global_scale" in call else asked.version
    )
    dtypes: dict[str, str] = {
        key: op.clauses[key] for key in op.inputs if op.clauses.get(key, "none") != "none"
    }
    if x_dtype is not None:
        dtypes["x"] = _engine.dtype_name(word(x_dtype))
    elif (op.name, version) == ("antiquant", 1) and getattr(call.get("x"), "dtype", None) is not None:
        # In release 1 antiquant's x cannot be uint8, so there such an array holds the codes of hifloat8.
        dtypes |= {"x": "hifloat8"} if as_array(call["x"]).dtype == np.uint8 else {}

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
