"""A finding as Python code to paste into a test."""

import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from quantfuzz._adaptor import KernelAdaptor
from quantfuzz._arguments import Attrs
from quantfuzz._arrays import CODE_DTYPES, Array, Stored, is_from_ml_dtypes, numpy_dtype, stored_elements

if TYPE_CHECKING:
    from quantfuzz._engine import FindingDetails


def _number(value: float) -> str:
    if math.isfinite(value):
        return str(np.float32(value))
    return f"{'-' if math.copysign(1, value) < 0 else ''}np.{'nan' if math.isnan(value) else 'inf'}"


def _elements(elements: Array, dtype: str) -> str:
    """Decimals where they give back the same bits, which they do not for every NaN."""
    if "int" in elements.dtype.name:
        return f"np.array({elements.astype(np.int64).tolist()}, {dtype})"
    with np.errstate(all="ignore"):
        numbers = [_number(value) for value in elements.astype(np.float64).tolist()]
        again = np.array([float(number.replace("np.", "")) for number in numbers]).astype(elements.dtype)
    if again.tobytes() == elements.tobytes():
        return f"np.array([{', '.join(numbers)}], {dtype})"
    unsigned = f"uint{8 * elements.itemsize}"
    return f"np.array([{', '.join(map(hex, elements.view(unsigned).tolist()))}], np.{unsigned}).view({dtype})"


def _tensor(stored: Stored) -> str:
    name, shape, count, _ = stored
    text = _elements(
        stored_elements(stored),
        f"{'ml_dtypes' if is_from_ml_dtypes(name) else 'np'}.{numpy_dtype(name).name}",
    )
    if count != math.prod(shape):
        return f"np.resize({text}, {shape})"
    return text if len(shape) == 1 else f"{text}.reshape({shape})"


def _literals(attrs: Attrs) -> dict[str, str]:
    return {key: json.dumps(value) if isinstance(value, str) else str(value) for key, value in attrs.items()}


def _keywords(arguments: Mapping[str, str | None]) -> str:
    return ", ".join(f"{key}={value}" for key, value in arguments.items())


def reproducer(adaptor: KernelAdaptor, kind: str, details: "FindingDetails") -> str:
    lines: list[str] = []
    for inputs, attrs, logical in details["calls"]:
        if lines:
            lines.append(f"{adaptor.name}(**call)  # The fault needs this earlier call.")
        x_dtype, x_shape = logical["x"][:2]
        given = adaptor.keywords(
            {name: _tensor(stored) for name, stored in inputs.items()} | _literals(attrs),
            (json.dumps(x_dtype), x_shape),
        )
        lines += ["call = dict(", *(f"    {name}={given[name]}," for name in inputs if name in given)]
        if others := {key: value for key, value in given.items() if key not in inputs}:
            lines.append(f"    {_keywords(others)},")
        lines.append(")")

    invocation = f"{adaptor.name}(**call)"
    modules = ["numpy as np"]
    if kind == "input_modified":
        lines += [
            "before = {name: each.tobytes() for name, each in call.items() if isinstance(each, np.ndarray)}",
            invocation,
            "assert before == {name: call[name].tobytes() for name in before}",
        ]
    elif not details["valid"]:
        modules.append("pytest")
        lines += ["with pytest.raises((ValueError, RuntimeError)):", f"    {invocation}"]
    else:
        modules.append("quantfuzz")
        recipe = details["recipe"]
        rest = {"recipe": recipe if recipe.startswith("{") else json.dumps(recipe)}
        rest |= {name: _tensor(stored) for name, stored in logical.items()} | _literals(attrs)
        if adaptor.op != "antiquant":
            rest |= {
                key: json.dumps(layout)
                for key, layout in adaptor.layouts.items()
                if key == "layout" or "scale" not in logical
            }
        elif x_dtype in ("uint8", *CODE_DTYPES):
            rest["x_dtype"] = json.dumps(x_dtype)
        # verify takes logical inputs, and the kernel's keywords only if they are the same.
        if inputs == logical and "x_shape" not in given:
            rest = {key: value for key, value in rest.items() if key not in given}
            arguments = f"{_keywords(rest)}, **call"
        else:
            arguments = _keywords(rest)
        lines += [
            f'report = quantfuzz.verify("{adaptor.op}", {invocation}, {arguments})',
            "assert report.ok, report",
        ]
    if any("ml_dtypes." in line for line in lines):
        modules.insert(0, "ml_dtypes")
    return "\n".join([f"import {', '.join(modules)}", *lines]) + "\n"
