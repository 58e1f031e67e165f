"""Tensors as short Python expressions."""

import json
import math

import numpy as np

from quantfuzz._arrays import Array, Stored, is_from_ml_dtypes, numpy_dtype, stored_elements
from quantfuzz._libraries import Library, NumPy
from quantfuzz._memory import DENSE, Place, columns_before

_MIN_ELEMENTS_FOR_RUNS = 16


def dtype_literal(library: Library, name: str) -> str:
    if library.name == "torch":
        return f"torch.{library.holder(name)}"
    return f"{'ml_dtypes' if is_from_ml_dtypes(name) else 'np'}.{numpy_dtype(name).name}"


def device_keyword(library: Library) -> str:
    return "" if library.device == "cpu" else f", device={json.dumps(library.device)}"


def _number(value: float, module: str) -> str:
    if math.isfinite(value):
        return str(np.float32(value))
    return f"{'-' if math.copysign(1, value) < 0 else ''}{module}.{'nan' if math.isnan(value) else 'inf'}"


def _elements(library: Library, elements: Array, name: str) -> str:
    """Decimals where they give back the same bits, which they do not for every NaN."""
    is_torch = library.name == "torch"
    dtype = dtype_literal(library, name)

    def array(items: object, of: str) -> str:
        return (
            f"torch.tensor({items}, dtype={of}{device_keyword(library)})"
            if is_torch
            else f"np.array({items}, {of})"
        )

    if library.holder(name) == "uint8" != name:
        return array(elements.view(np.uint8).tolist(), dtype)
    if "int" in elements.dtype.name:
        return array(elements.astype(np.int64).tolist(), dtype)
    module = "torch" if is_torch else "np"
    with np.errstate(all="ignore"):
        values = elements.astype(np.float64)
        numbers = [_number(value, module) for value in values.tolist()]
        again = np.array([float(number.replace(f"{module}.", "")) for number in numbers]).astype(
            elements.dtype
        )
    if again.tobytes() == elements.tobytes() and not (is_torch and np.isnan(values).any()):
        return array(f"[{', '.join(numbers)}]", dtype)
    bits = f"uint{8 * elements.itemsize}"
    codes = ", ".join(map(hex, elements.view(bits).tolist()))
    return f"{array(f'[{codes}]', dtype_literal(library, bits))}.view({dtype})"


def _with_runs(library: Library, elements: Array, name: str) -> str:
    """Writes each run of equal elements once, if that is much shorter."""
    bits = elements.view(f"uint{8 * elements.itemsize}")
    starts = np.flatnonzero(np.append(True, bits[1:] != bits[:-1]))
    if elements.size < max(_MIN_ELEMENTS_FOR_RUNS, 3 * starts.size):
        return _elements(library, elements, name)
    lengths = np.diff(np.append(starts, elements.size)).tolist()
    values = _elements(library, elements[starts], name)
    if library.name == "torch":
        return f"{values}.repeat_interleave(torch.tensor({lengths}{device_keyword(library)}))"
    return f"{values}.repeat({lengths})"


def _as_view(library: Library, text: str, stored: Stored, place: Place) -> str:
    name, shape, _, _ = stored
    _, row_gap, transposed = place
    is_torch = library.name == "torch"
    if transposed:
        if is_torch:
            return f"{text}.movedim(-1, 0).contiguous().movedim(0, -1)"
        return f"np.moveaxis(np.moveaxis({text}, -1, 0).copy(), 0, -1)"
    if not row_gap:
        return text
    before = columns_before(row_gap)
    sides = (before, row_gap - before)
    held = numpy_dtype(library.holder(name))
    poison = np.full(held.itemsize, 0x7B, np.uint8).view(held).astype(np.float32)[0]
    if is_torch:
        text = f"torch.nn.functional.pad({text}, {sides}, value={poison!s})"
    else:
        text = f"np.pad({text}, {[(0, 0)] * (len(shape) - 1) + [sides]}, constant_values={poison!s})"
    return f"{text}[..., {before}:{before + shape[-1]}]"


def tensor_literal(stored: Stored, library: Library | None = None, place: Place = DENSE) -> str:
    library = library or NumPy()
    name, shape, count, _ = stored
    text = _with_runs(library, stored_elements(stored), name)
    total = math.prod(shape)
    if count != total and library.name == "numpy":
        text = f"np.resize({text}, {shape})"
    else:
        text += f".repeat({-(-total // count)})" if count != total else ""
        text += f"[:{total}]" if count and total % count else ""
        text += "" if len(shape) == 1 else f".reshape({shape})"
    return _as_view(library, text, stored, place)
