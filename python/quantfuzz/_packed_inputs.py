"""Unpacks the inputs of a dequantizing call that come in their layouts, as a kernel would get them."""

import math
from typing import Any

import numpy as np

from quantfuzz import _engine
from quantfuzz._arguments import word
from quantfuzz._arrays import Shape, as_array, is_array, pack, unpack

_GGML_TILE = 32


def _extents(call: dict[str, Any]) -> list[int]:
    return [int(each) for each in word(call["block"]).split("x")]


def _grid(shape: Shape, call: dict[str, Any]) -> Shape:
    extents = _extents(call) if "block" in call else []
    if len(extents) != len(shape):
        raise ValueError(f"packed inputs need a block with an extent for each dimension of x, {shape}")
    return tuple(-(-length // (extent or length or 1)) for length, extent in zip(shape, extents, strict=True))


def _shape_if_packed(call: dict[str, Any], dtypes: dict[str, str]) -> Shape | None:
    """The shape of the unpacked x, if the arrays alone show that x is packed."""
    layout = call.get("layout")
    x = as_array(call["x"]) if is_array(call.get("x")) else None
    if x is None or x.dtype != np.uint8 or x.ndim == 0 or "x" not in dtypes:
        return None
    if layout == "ggml" and "scale" not in call:
        has_minimum = dtypes.get("offset") == "float16"
        size = {"int8": 34, "uint4": 20 if has_minimum else 18}.get(dtypes["x"], 17)
        return (*x.shape[:-1], x.shape[-1] // size * _GGML_TILE)
    if layout not in ("low_first", "high_first") or dtypes["x"] not in (
        "int4",
        "uint4",
        "nf4",
        "float4_e2m1fn",
    ):
        return None
    doubled = (*x.shape[:-1], 2 * x.shape[-1])
    scales = math.prod(np.shape(call.get("scale", 1)))
    fits_doubled = "block" in call and math.prod(_grid(x.shape, call)) != scales == math.prod(
        _grid(doubled, call)
    )
    return doubled if fits_doubled or x.max(initial=0) > 15 else None


def with_inputs_unpacked(call: dict[str, Any], dtypes: dict[str, str]) -> dict[str, Any]:
    """`dtypes` has the inputs' named dtypes. `x_shape` in the call says that its inputs are packed."""
    call = dict(call)
    shape = tuple(call.pop("x_shape")) if "x_shape" in call else _shape_if_packed(call, dtypes)
    if shape is None or "x" not in call:
        return call
    layouts = {"x": call.get("layout"), "scale": call.get("scale_layout")}
    layouts["offset"] = call.get("offset_layout", layouts["scale"])
    has_minimum = dtypes.get("offset") == "float16"
    if layouts["x"] == "ggml":
        dtypes = {"scale": "float8_e8m0fnu" if dtypes.get("x") == "float4_e2m1fn" else "float16"} | dtypes
        for name in ("scale", "offset") if has_minimum else ("scale",):
            call[name], layouts[name] = call["x"], "ggml"
    for name, layout in layouts.items():
        if layout is None or layout == "dense" or name not in call:
            continue
        array = as_array(call[name])
        if name == "offset" and array.shape in ((), (1,)):  # It serves every tile, and has no layout.
            continue
        # Words of offsets hold the dtype of the codes.
        dtype = dtypes.get(name, dtypes.get("x") if array.dtype == np.int32 else array.dtype.name)
        if dtype is None:
            raise ValueError("packed codes need x_dtype")
        try:
            logical = shape if name == "x" else _grid(shape, call)
            call[name] = unpack(
                _engine.unpack(name, layout, dtype, logical, pack(array, array.dtype.name), has_minimum)
            )
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return call
