"""A finding as Python code to paste into a test."""

import json
import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from quantfuzz._adaptor import KernelAdaptor
from quantfuzz._arguments import Attrs
from quantfuzz._arrays import CODE_DTYPES, OutputTypes, numpy_dtype
from quantfuzz._literals import device_keyword, dtype_literal, tensor_literal
from quantfuzz._memory import DENSE, OUTPUT_MARGIN, fill_byte

if TYPE_CHECKING:
    from quantfuzz._engine import CallDetails, FindingDetails

_MODULES = {
    "ml_dtypes": "ml_dtypes",
    "np": "numpy as np",
    "torch": "torch",
    "pytest": "pytest",
    "quantfuzz": "quantfuzz",
}


def _literals(attrs: Attrs) -> dict[str, str]:
    def literal(value: object) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        return json.dumps(value) if isinstance(value, str) else str(value)

    return {key: literal(value) for key, value in attrs.items()}


def _keywords(arguments: Mapping[str, str | None]) -> str:
    return ", ".join(f"{key}={value}" for key, value in arguments.items())


def _given(adaptor: KernelAdaptor, call: "CallDetails") -> dict[str, Any]:
    inputs, attrs, logical, places, _ = call
    tensors = {
        name: tensor_literal(each, adaptor.library, places.get(name, DENSE)) for name, each in inputs.items()
    }
    return adaptor.signature.keywords(
        tensors | _literals(attrs), (json.dumps(logical["x"][0]), logical["x"][1])
    )


def _call_lines(adaptor: KernelAdaptor, call: "CallDetails") -> list[str]:
    given = _given(adaptor, call)
    lines = ["call = dict(", *(f"    {name}={given[name]}," for name in call[0] if name in given)]
    if others := {key: value for key, value in given.items() if key not in call[0]}:
        lines.append(f"    {_keywords(others)},")
    return [*lines, ")"]


def _out_lines(adaptor: KernelAdaptor, outputs: OutputTypes, result: str) -> list[str]:
    """The lines that make the kernel's `out`, if it takes one."""
    if not adaptor.signature.takes_out:
        return []
    library = adaptor.library
    lines, views = [], []
    for name, (dtype, shape) in outputs.items():
        size = math.prod(shape) * numpy_dtype(dtype).itemsize + 2 * OUTPUT_MARGIN
        module = "torch" if library.name == "torch" else "np"
        fill = fill_byte(library, dtype, 0x5A)
        lines.append(
            f"{name}_memory = {module}.full(({size},), {fill}, dtype={module}.uint8{device_keyword(library)})"
        )
        views.append(
            f"{name}_memory[{OUTPUT_MARGIN}:-{OUTPUT_MARGIN}]"
            f".view({dtype_literal(library, dtype)}).reshape({shape})"
        )
    return [*lines, f"{result} = {', '.join(views)}"]


def _invocation(adaptor: KernelAdaptor, out: str) -> str:
    return f"{adaptor.name}(**call{f', out={out}' if adaptor.signature.takes_out else ''})"


def _verify_arguments(adaptor: KernelAdaptor, details: "FindingDetails") -> str:
    call = details["calls"][-1]
    inputs, attrs, logical, _, _ = call
    recipe, x_dtype = details["recipe"], logical["x"][0]
    rest = {"recipe": recipe if recipe.startswith("{") else json.dumps(recipe)}
    rest |= {name: tensor_literal(stored) for name, stored in logical.items()} | _literals(attrs)
    if adaptor.op != "antiquant":
        rest |= {
            key: json.dumps(layout)
            for key, layout in adaptor.layouts.items()
            if key == "layout" or "scale" not in logical
        }
    elif x_dtype in ("uint8", *CODE_DTYPES):
        rest["x_dtype"] = json.dumps(x_dtype)
    # verify takes logical inputs, and the kernel's keywords only if they are the same.
    given = _given(adaptor, call)
    if (
        inputs != logical
        or "x_shape" in given
        or any(adaptor.library.holder(each[0]) != each[0] for each in inputs.values())
    ):
        return _keywords(rest)
    return f"{_keywords({key: value for key, value in rest.items() if key not in given})}, **call"


def _bytes(adaptor: KernelAdaptor, tensor: str) -> str:
    if adaptor.library.name == "torch":
        return f"{tensor}.flatten().contiguous().view(torch.uint8).tolist()"
    return f"{tensor}.tobytes()"


def _difference_lines(adaptor: KernelAdaptor, against: KernelAdaptor, call: "CallDetails") -> list[str]:
    lines: list[str] = []
    for result, each in (("expected", against), ("got", adaptor)):
        if not lines or _given(each, call) != _given(against, call):
            lines += _call_lines(each, call)
        assignment = "" if each.signature.takes_out else f"{result} = "
        lines += [*_out_lines(each, call[4], result), assignment + _invocation(each, result)]
    if len(call[4]) == 1:
        return [*lines, f"assert {_bytes(adaptor, 'got')} == {_bytes(adaptor, 'expected')}"]
    return [
        *lines,
        f"assert [{_bytes(adaptor, 'a')} for a in got] == [{_bytes(adaptor, 'a')} for a in expected]",
    ]


def _failure_lines(adaptor: KernelAdaptor, kind: str, details: "FindingDetails") -> list[str]:
    lines: list[str] = []
    invocation = _invocation(adaptor, "out")
    for call in details["calls"]:
        if lines:
            lines.append(f"{invocation}  # The fault needs this earlier call.")
        lines += _call_lines(adaptor, call) + _out_lines(adaptor, call[4], "out")
    if kind == "input_modified":
        contents = (
            f'{{name: {_bytes(adaptor, "each")} for name, each in call.items() if hasattr(each, "shape")}}'
        )
        return [*lines, f"before = {contents}", invocation, f"assert before == {contents}"]
    if kind == "out_of_bounds_write" and adaptor.signature.takes_out:
        margins = " + ".join(
            f"{name}_memory[:{OUTPUT_MARGIN}].tolist() + {name}_memory[-{OUTPUT_MARGIN}:].tolist()"
            for name in details["calls"][-1][4]
        )
        return [*lines, f"before = {margins}", invocation, f"assert before == {margins}"]
    if not details["valid"]:
        return [*lines, "with pytest.raises((ValueError, RuntimeError)):", f"    {invocation}"]
    if adaptor.signature.takes_out:
        lines, invocation = [*lines, invocation], "out"
    verify = f'quantfuzz.verify("{adaptor.op}", {invocation}, {_verify_arguments(adaptor, details)})'
    return [*lines, f"report = {verify}", "assert report.ok, report"]


def reproducer(
    adaptor: KernelAdaptor, kind: str, details: "FindingDetails", against: KernelAdaptor | None
) -> str:
    """With `against`, the code fails while the two kernels differ."""
    lines = (
        _difference_lines(adaptor, against, details["calls"][-1])
        if against
        else _failure_lines(adaptor, kind, details)
    )
    code = "\n".join(lines)
    modules = [module for name, module in _MODULES.items() if re.search(rf"\b{name}\.", code)]
    return f"import {', '.join(modules)}\n{code}\n"
