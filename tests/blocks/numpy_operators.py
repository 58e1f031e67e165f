"""The block operators under any recipe, written from docs/block-operators.md. Nothing here is the oracle's.

Each operator gives its outputs, and for each a mask of the elements that the recipe leaves unspecified.
"""

import itertools
import math
from fractions import Fraction
from types import SimpleNamespace

import ml_dtypes
import numpy as np
from numpy_formats import (
    E4M3,
    E8M0,
    FLOATS,
    MINIFLOATS,
    NF4_CUTS,
    differ,
    has_nan,
    limits,
    numpy_type,
    rounded,
    small_float_codes,
    values,
)

# What `unspecified` ranges over, in the fields that may have it. The first value is that of `ascend`.
OPEN_CHOICES = {
    "division": ["divide", "reciprocal", "reciprocal_float32"],
    "fused": ["no", "yes"],
    "intermediate": ["float32", "float64", "scale_dtype", "float16", "bfloat16"],
    "antiquant_intermediate": ["ascend", "float32", "float64", "scale_dtype", "y_dtype"],
    "offset_order": ["before_rounding", "after_rounding"],
    "ties": ["even", "away", "up", "toward_zero"],
    "integer_overflow": ["clamp", "symmetric"],
    "float8_overflow": ["saturate", "plain"],
    "float16_overflow": ["saturate", "plain"],
    "integer_nan": ["zero", "lowest", "highest", "offset"],
    "float_nan": ["zero", "nan"],
    "flush": ["divide", "none", "all"],
    "token_scale": ["reciprocal", "divide"],
    "zero_row": ["unguarded", "scale_one", "codes_zero"],
    "amax_nan": ["propagate", "ignore"],
}
CHOICES = OPEN_CHOICES | {
    "ties": [*OPEN_CHOICES["ties"], "truncate", "add_half"],
    "zero_row": [*OPEN_CHOICES["zero_row"], "scale_epsilon", "times_zero"],
    "antiquant_offset": ["add", "subtract"],
    "float8_through": ["none", "float16", "bfloat16"],
    "token_codes": ["scale", "amax", "unrounded"],
    "scales": ["any", "positive"],
    "offsets": ["any", "codes"],
    "scale_intermediate": ["float32", "x_dtype"],
    "peak_code": ["highest", "half_range", "lowest"],
    "exponent": ["floor", "ceil", "rounded", "seven_quarters", "ratio_floor", "ratio_ceil", "ratio_nearest"],
    "global_scale": ["multiply", "multiply_folded", "divide", "divide_reciprocal"],
    "offset_form": ["top", "zero_point", "minimum"],
    "float_ties": ["even", "away", "toward_zero"],
    "negative_zero": ["keep", "add_zero", "never"],
    "tiles": ["any", "finite", "normal"],
    "zero_row_scale": [0, 0.3, 1e-9, 1000],
    "amax_floor": [0, 1e-10, 1e-5, 0.7],
    "scale_floor": [0, 1e-10, 2**-23, 2**-6, 0.3],
}
EPSILON = {"float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7, E4M3: 2.0**-3, E8M0: 0}


def _fused(a, b, c, to_odd):
    """a * b + c in one rounding. A result that is rounded to odd can be rounded again without harm."""
    if not (math.isfinite(a) and math.isfinite(b) and math.isfinite(c) and math.isfinite(a * b)):
        return a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    near = float(exact)
    if to_odd and near != exact and np.float64(near).view(np.int64) % 2 == 0:
        return math.nextafter(near, math.inf if exact > near else -math.inf)
    return near if exact else a * b + c


class Steps:
    """Arithmetic in one format. W rounds its operands first, and F and fl32 do not."""

    def __init__(self, name, flush, rounds_operands=False):
        self.name, self.flush, self.rounds_operands = name, flush, rounds_operands

    def _step(self, operation, *operands):
        flushes = self.flush == "all" or (self.flush == "divide" and operation is np.divide)
        least = float(ml_dtypes.finfo(numpy_type(self.name)).smallest_normal) if flushes else 0

        def flushed(value):
            return np.where(np.abs(value) < least, np.copysign(0.0, value), value)

        if self.rounds_operands:
            operands = [rounded(each, self.name) for each in operands]
        return flushed(rounded(operation(*map(flushed, operands)), self.name))

    def add(self, a, b):
        return self._step(np.add, a, b)

    def times(self, a, b):
        return self._step(np.multiply, a, b)

    def divide(self, a, b):
        return self._step(np.divide, a, b)

    def fused(self, a, b, c):
        each = np.vectorize(_fused, [np.float64])
        return self._step(lambda *operands: each(*operands, self.name != "float64"), a, b, c)


def _flush(r, scale_dtype):
    return "none" if scale_dtype == E8M0 and r.flush == "divide" else r.flush


def _working(r, name, scale_dtype):
    if name == "scale_dtype":
        name = scale_dtype if scale_dtype in FLOATS else "float32"
    return Steps(name, _flush(r, scale_dtype), rounds_operands=True)


def _full_scale(r, w, s, g):
    if g is None:
        return s
    if r.global_scale == "divide":
        return w.divide(s, g)
    return w.times(s, w.divide(1.0, g) if r.global_scale == "divide_reciprocal" else g)


def _over(r, w, v, s, g):
    """t, and its multiplier if it is a product."""
    if g is not None and r.global_scale == "multiply_folded":
        multiplier = w.divide(w.divide(1.0, g), s)
    elif r.division == "divide":
        return w.divide(v, _full_scale(r, w, s, g)), None
    else:
        steps = w if r.division == "reciprocal" else Steps("float32", w.flush)
        multiplier = steps.divide(1.0, rounded(_full_scale(r, w, s, g), w.name))
    return w.times(v, multiplier), multiplier


def _whole(value, ties):
    if ties == "truncate":
        return np.trunc(value)
    below = np.floor(value)
    up = {"even": below % 2 == 1, "away": value > 0, "toward_zero": value < 0}.get(ties, True)
    return np.where(value - below == 0.5, below + up, np.rint(value))


def _codes(r, w, dtype, v, z, t, multiplier):
    """y from t, which is v * multiplier if there is one, and the offset z."""

    def plus(term):
        return w.fused(v, multiplier, term) if r.fused == "yes" and multiplier is not None else w.add(t, term)

    if "int" not in dtype:
        return _float_codes(r, dtype, t if z is None else plus(z))
    before = z is not None and r.offset_order == "before_rounding"
    if r.ties == "add_half":
        whole = np.floor(plus(w.add(z, 0.5) if before else 0.5))
    else:
        whole = _whole(plus(z) if before else t, r.ties)
    if z is not None and not before:
        whole = _whole(whole + z, r.ties)
    low, high = limits(dtype)
    bottom = -high if r.integer_overflow == "symmetric" and low < 0 else low
    offset = 0 if z is None else np.clip(np.nan_to_num(_whole(z, r.ties)), bottom, high)
    for_nan = {"zero": 0, "lowest": low, "highest": high, "offset": offset}[r.integer_nan]
    codes = np.where(np.isnan(whole), for_nan, np.clip(whole, bottom, high))
    return codes.astype(np.int64).astype(numpy_type(dtype)), False


def _float_codes(r, dtype, t):
    unspecified = np.isnan(t) & (r.float_nan == "nan" and not has_nan(dtype))
    if dtype == "nf4":
        return np.searchsorted(NF4_CUTS, np.where(np.isnan(t), 0, t)).astype(np.uint8), unspecified
    if r.negative_zero == "add_zero":
        t = t + 0.0
    if "float8" in dtype and r.float8_through != "none":
        t = rounded(t, r.float8_through)
    if dtype == "hifloat8":
        return small_float_codes(t, dtype, "away", r.float8_overflow, r.float_nan), unspecified
    y = small_float_codes(t, dtype, r.float_ties, r.float8_overflow, r.float_nan)
    return ((values(y) + 0.0).astype(y.dtype) if r.negative_zero == "never" else y), unspecified


def tile_numbers(shape, block):
    """The grid, and the row-major number of each element's tile."""
    extents = [b or max(n, 1) for n, b in zip(shape, block, strict=True)]
    grid = tuple(-(-n // b) for n, b in zip(shape, extents, strict=True))
    places = [index // b for index, b in zip(np.indices(shape), extents, strict=True)]
    return grid, np.ravel_multi_index(places, grid)


def _raised(value, floor, name):
    return np.copysign(np.maximum(np.abs(value), rounded(rounded(floor, "float32"), name)), value)


def _stored_scale(r, ratio, a, scale_dtype, y_dtype):
    if scale_dtype == E4M3:
        return values(small_float_codes(ratio, E4M3, "even", "saturate", "nan"))
    if scale_dtype != E8M0:
        return rounded(ratio, scale_dtype)
    of_ratio = r.exponent.startswith("ratio_")
    p = np.abs(ratio if of_ratio else a)
    m, e = np.frexp(p)
    m, e = 2 * m, e - 1
    adds = {
        "floor": False,
        "ceil": m > 1,
        "rounded": m >= 2 - 2.0 ** -(ml_dtypes.finfo(numpy_type(y_dtype)).nmant + 1),
        "seven_quarters": m >= 1.75,
        "nearest": m * m > 2,
    }[r.exponent.removeprefix("ratio_")]
    e = np.where(np.isinf(p), 128, e + adds) - (0 if of_ratio else int(math.log2(limits(y_dtype)[1])))
    return np.where(np.isnan(p), np.nan, np.ldexp(1.0, np.where(p == 0, -127, np.clip(e, -127, 127))))


def _smoothed(f, x, smooth, group_index):
    if smooth is None:
        return values(x)
    if group_index is not None:
        rows = np.arange(x.size // x.shape[-1]).reshape(x.shape[:-1])
        smooth = smooth[np.searchsorted(group_index, rows, "right")]
    return f.times(values(x), values(smooth))


def _extremes(r, tiles):
    if r.amax_nan == "ignore":
        tiles = [tile[~np.isnan(tile)] if not np.isnan(tile).all() else np.zeros(1) for tile in tiles]
    hi, lo = (np.array([pick(tile) for tile in tiles]) + 0.0 for pick in (np.max, np.min))
    return hi, lo, np.array([tile[np.argmax(np.abs(tile))] for tile in tiles])


def _dynamic_quant(
    r, x, y_dtype, block, scale_dtype="float32", symmetric=True,
    global_scale=None, smooth=None, group_index=None
):  # fmt: skip
    flush = _flush(r, scale_dtype)
    f = Steps(x.dtype.name if r.scale_intermediate == "x_dtype" else "float32", flush)
    single, w = Steps("float32", flush), _working(r, r.intermediate, scale_dtype)
    g = None if global_scale is None else values(global_scale).reshape(())
    grid, number = tile_numbers(x.shape, block)
    v = _smoothed(f, x, smooth, group_index)
    tiles = [v[number == each] for each in range(math.prod(grid))]

    hi, lo, peak = _extremes(r, tiles)
    low, high = limits(y_dtype)
    z = offset = None
    if symmetric:
        if low == 0:
            z = (high + 1) / 2
            low, high = -z, z - 1
        d = {"highest": high, "half_range": (high - low) / 2, "lowest": low}[r.peak_code]
        extent = np.where((peak != 0) & (r.peak_code == "lowest"), peak, np.abs(peak))
    else:
        if r.offset_form == "zero_point":
            hi, lo = np.maximum(hi, 0), np.minimum(lo, 0)
        extent, d = f.add(hi, -lo), high - low

    def ratio_of(a):
        return f.divide(a, d) if r.token_scale == "divide" else f.times(a, single.divide(1.0, d))

    a = _raised(extent, r.amax_floor, f.name)
    ratio = bare_ratio = ratio_of(a)
    if g is not None:
        ratio = single.divide(ratio, g) if r.global_scale.startswith("multiply") else single.times(ratio, g)
    ratio = _raised(ratio, r.scale_floor, f.name)
    scale = _stored_scale(r, ratio, a, scale_dtype, y_dtype)

    token_codes = r.token_codes if scale_dtype in FLOATS and g is None else "scale"
    u = scale if token_codes == "scale" else ratio
    zero = u == 0
    fixed = r.zero_row_scale or {"scale_one": 1, "scale_epsilon": EPSILON[scale_dtype]}.get(r.zero_row, 0)
    if fixed and zero.any():
        fixed_scale = _stored_scale(r, rounded(fixed, "float32"), None, scale_dtype, y_dtype)
        scale, u = np.where(zero, fixed_scale, scale), np.where(zero, fixed_scale, u)

    if not symmetric and r.offset_form == "minimum":
        offset = rounded(lo, scale_dtype)
        v = w.add(v, -(offset if token_codes == "scale" else lo)[number])
    elif not symmetric:
        if r.offset_form == "top":
            offset = single.add(high, -single.divide(hi, u))
        else:
            p = f.divide(lo, ratio)
            point = np.rint(f.add(low, -p)) if r.offset_order == "before_rounding" else low - np.rint(p)
            offset = np.nan_to_num(np.clip(point, low, high)) + 0.0
        z = offset[number]

    in_zero_tile = zero[number]
    y, y_open = _codes(r, w, y_dtype, v, z, *_over(r, w, v, u[number], g))

    def replace(where, t, multiplier):
        other, other_open = _codes(r, w, y_dtype, v, z, t, multiplier)
        return np.where(where, other, y), np.where(where, other_open, y_open)

    if token_codes == "amax":
        multiplier = w.divide(d, a[number])
        y, y_open = replace(~(in_zero_tile & bool(fixed)), w.times(v, multiplier), multiplier)
    if not fixed and r.zero_row == "codes_zero":
        y, y_open = replace(in_zero_tile, np.zeros(v.shape), None)
    if not fixed and r.zero_row == "times_zero":
        y, y_open = replace(in_zero_tile, w.times(v, 0.0), 0.0)

    excluded = np.array([r.tiles != "any" and not np.isfinite(tile).all() for tile in tiles])
    if r.tiles == "normal":
        excluded |= (extent != 0) & (np.isinf(bare_ratio) | (np.abs(bare_ratio) < 2.0**-126))
    if "amax_nan" in r.open:
        excluded |= [np.isnan(tile).any() for tile in tiles]
    if "zero_row" in r.open and not r.zero_row_scale:
        excluded |= zero
    y_open = y_open | excluded[number] | _outside_scales(r, u[number], g)
    grids = [scale.astype(numpy_type(scale_dtype))] + ([] if symmetric else [offset.astype(np.float32)])
    return [y, *(each.reshape(grid) for each in grids)], [y_open] + [excluded.reshape(grid)] * len(grids)


def _outside_scales(r, s, g):
    usable = (s > 0) & np.isfinite(s) & (g is None or 0 < g < np.inf)
    return ~usable & (r.scales == "positive")


def _operands(r, x, scale, offset, global_scale, block, codes_dtype):
    """The scale and the offset of each element, g, and where they lie outside the recipe's domain."""
    number = tile_numbers(x.shape, block)[1]
    s = values(scale).ravel()[number]
    g = None if global_scale is None else values(global_scale).reshape(())
    z = None if offset is None else values(offset).ravel()[number % offset.size]
    outside = _outside_scales(r, s, g)
    if z is not None and r.offsets == "codes" and r.offset_form != "minimum":
        low, high = limits(codes_dtype) if "int" in codes_dtype else (0, 0)
        outside |= ~((z == np.rint(z)) & (z >= low) & (z <= high))
    return s, z, g, outside


def _quantize(r, x, scale, y_dtype, block, offset=None, global_scale=None, scale_op="divide"):
    w = _working(r, r.intermediate, scale.dtype.name)
    s, z, g, outside = _operands(r, x, scale, offset, global_scale, block, y_dtype)
    v = values(x)
    if z is not None and r.offset_form == "minimum":
        v, z = w.add(v, -z), None
    t, multiplier = _over(r, w, v, s, g) if scale_op == "divide" else (w.times(v, s), s)
    y, y_open = _codes(r, w, y_dtype, v, z, t, multiplier)
    return [y], [y_open | outside]


def _antiquant(r, x, scale, y_dtype, block, x_dtype, offset=None, global_scale=None):
    in_half = scale.dtype == np.float16 and x_dtype in ("int8", "int4", "hifloat8")
    names = {"ascend": "float16" if in_half else "float32", "y_dtype": y_dtype}
    w = _working(r, names.get(r.antiquant_intermediate, r.antiquant_intermediate), scale.dtype.name)
    s, z, g, outside = _operands(r, x, scale, offset, global_scale, block, x_dtype)
    v, full = values(x, x_dtype), _full_scale(r, w, s, g)
    if r.negative_zero == "never" and x_dtype in MINIFLOATS:
        v = v + 0.0
    if z is None:
        v = w.times(v, full)
    elif r.offset_form == "minimum":
        v = w.add(w.times(v, full), z)
    else:
        v = w.times(w.add(v, z if r.antiquant_offset == "add" else -z), full)
    y = rounded(v, y_dtype)
    if y_dtype not in ("float32", w.name):
        y = np.clip(y, *limits(y_dtype)) if r.float16_overflow == "saturate" else y
        y = np.where(np.isnan(y) & (r.float_nan == "zero"), 0.0, y)
    return [y.astype(numpy_type(y_dtype))], [outside]


def compute(op, recipe, **call):
    """The outputs and their masks. `recipe` holds the choices that differ from `ascend`."""
    operator = {"dynamic_quant": _dynamic_quant, "quantize": _quantize, "antiquant": _antiquant}[op]
    recipe = {field: choices[0] for field, choices in CHOICES.items()} | recipe
    open_fields = [field for field, value in recipe.items() if value == "unspecified"]
    results = []
    with np.errstate(all="ignore"):
        for picks in itertools.product(*(OPEN_CHOICES[field] for field in open_fields)):
            settled = recipe | dict(zip(open_fields, picks, strict=True))
            results.append(operator(SimpleNamespace(**settled, open=open_fields), **call))
        outputs, masks = results[0]
        for others, other_masks in results[1:]:
            masks = [
                masks[k] | other_masks[k] | differ(outputs[k], others[k], zeros_equal=k > 0)
                for k in range(len(outputs))
            ]
    return outputs, masks
