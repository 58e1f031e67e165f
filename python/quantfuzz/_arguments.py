"""The caller's arguments, in the words that the engine reads."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from quantfuzz import _engine
from quantfuzz._arrays import Array, Packed, as_array, is_array, numpy_dtype, pack

Recipe: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Only: TypeAlias = Mapping[str, Any] | str | None
Attrs: TypeAlias = dict[str, str | int | bool]


@dataclass(frozen=True)
class Operator:
    name: str
    inputs: dict[str, bool]  # Whether each is optional.
    defaults: Attrs
    version: int  # Of the contract.

    @staticmethod
    def named(name: str, only: str | None = None) -> "Operator":
        """As a kernel with this filter sees it: as in release 1, unless the filter names something newer."""
        return Operator(*_engine.describe_operator(name, only))


def word(value: object) -> str:
    if value is None or isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, type | np.dtype):
        return str(np.dtype(value).name)
    return str(value)


def recipe_text(recipe: Recipe) -> str:
    return json.dumps(dict(recipe), default=float) if isinstance(recipe, Mapping) else os.fspath(recipe)


def filter_clauses(only: Only) -> list[str]:
    if only is None or isinstance(only, str):
        return (only or "").replace(";", " ").split()
    if not isinstance(only, Mapping):
        raise TypeError(f"only must be a dict or a string, not {type(only).__name__}")
    clauses = []
    for key, values in only.items():
        several = isinstance(values, Iterable) and not isinstance(values, str)
        clauses.append(f"{key}={','.join(map(word, values if several else [values]))}")
    return clauses


def meaning_of_uint8(op: Operator, name: str) -> str:
    """antiquant's x cannot be uint8, so there such an array holds the codes of hifloat8."""
    return "hifloat8" if (op.name, name) == ("antiquant", "x") else "uint8"


def _literal_dtype(op: Operator, name: str, value: object, earlier: dict[str, Packed]) -> str:
    """The dtype of an input that is given as a Python number or list."""
    if name == "group_index":
        return "int64"
    if name == "x":
        return "int8" if op.name == "antiquant" else "float32"
    if name == "offset" and op.name == "quantize" and np.array(value).dtype.kind == "i":
        return "int32"
    if name == "offset" and op.name != "quantize" and "scale" in earlier:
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


def split_call(op: Operator, call: Mapping[str, Any]) -> tuple[dict[str, Packed], dict[str, str]]:
    """Inputs and attributes, from keyword arguments."""
    inputs: dict[str, Packed] = {}
    for name in op.inputs:
        value = call.get(name)
        if value is None:
            continue
        try:
            typed = is_array(value) and not isinstance(value, np.float64 | np.int64)
            array = as_array(value) if typed else _literal(value, _literal_dtype(op, name, value, inputs))
            dtype = meaning_of_uint8(op, name) if array.dtype == np.uint8 else array.dtype.name
            inputs[name] = pack(array, _engine.dtype_name(dtype))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    attrs = {key: word(value) for key, value in call.items() if key not in op.inputs and value is not None}
    if "y_dtype" not in attrs:
        raise ValueError("y_dtype is required")
    return inputs, attrs
