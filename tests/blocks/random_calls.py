"""Random recipes, and random calls of the block operators."""

import math

import numpy as np
from numpy_formats import (
    E4M3,
    E8M0,
    ELEMENTS,
    FLOATS,
    INTEGERS,
    MINIFLOATS,
    NF4_CUTS,
    bit_count,
    ladder,
    limits,
    numpy_type,
)
from numpy_operators import CHOICES, OPEN_CHOICES, tile_numbers

SPECIALS = [0.0, -0.0, np.nan, np.inf, -np.inf, 3.4e38, -3.4e38, 65504, 2.0**-126, 1e-45, 6e-8, 1.0]
# The mantissas at which the rules for an e8m0 scale change their answer.
THRESHOLDS = [1, 1.5, 1.75, 1.875, 1.9375, 2**0.5, 1.5 * 2**0.5, 1.75 * 2**0.5]


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_recipe(rng, unspecified=0):
    recipe = {field: pick(rng, choices) for field, choices in CHOICES.items() if rng.random() < 0.6}
    # A narrowed domain hides elements, so most recipes keep the whole.
    recipe |= {field: "any" for field in ("scales", "offsets", "tiles") if rng.random() < 0.6}
    return recipe | {pick(rng, list(OPEN_CHOICES)): "unspecified" for _ in range(unspecified)}


def _typed(numbers, dtype):
    with np.errstate(all="ignore"):
        return np.asarray(numbers, np.float64).astype(numpy_type(dtype))


def _nudged(rng, array):
    """Moves some elements to a neighbouring float."""
    bits = array.view(f"i{array.itemsize}")
    return (
        (bits + rng.choice([0, 0, 1, -1], array.shape) * (bits << 1 != 0))
        .astype(bits.dtype)
        .view(array.dtype)
    )


def _ties(rng, dtype, count):
    if "int" in dtype:
        low, high = limits(dtype)
        return rng.integers(max(low - high // 2, -300) - 1, min(high, 300) + 2, count) + 0.5
    if dtype == "nf4":
        return rng.choice(NF4_CUTS, count)
    steps = ladder(dtype)
    return rng.choice((steps[:-1] + steps[1:]) / 2, count) * rng.choice([-1, 1], count)


def _tile(rng, count, y_dtype):
    kind = pick(
        rng, ["normal"] * 3 + ["ties", "ties", "threshold", "extreme", "special", "one-signed", "constant"]
    )
    data = rng.standard_normal(count) * 2.0 ** rng.integers(-8, 8)
    if kind == "ties":
        high = limits(y_dtype)[1]
        data = np.clip(_ties(rng, y_dtype, count), -high, high)
        data[rng.integers(count)] = pick(rng, [high, -high, -high - 1, high + 0.5, (high - 1) / 2])
        return data * 2.0 ** rng.integers(-6, 2)
    if kind == "threshold":
        peak = pick(rng, THRESHOLDS) * 2.0 ** rng.integers(-8, 8)
        return np.where(rng.random(count) < 0.4, rng.choice([-1, 1], count), rng.uniform(-1, 1, count)) * peak
    if kind == "extreme":
        return data * 2.0 ** pick(rng, [-142, -130, -124, -116, -22, -14, 12, 110, 123])
    if kind == "special":
        return np.where(rng.random(count) < pick(rng, [0.2, 1]), rng.choice(SPECIALS, count), data)
    if kind == "constant":
        return np.full(count, pick(rng, [0.0, 0.0, -0.0, np.nan, data[0]]))
    return np.abs(data) * pick(rng, [-1, 1]) if kind == "one-signed" else data


def _tiling(rng):
    rank = pick(rng, [1, 2, 2, 2, 3, 4, 5, 6, 7, 8])
    longest = {1: 70, 2: 14, 3: 6, 4: 4}.get(rank, 2)
    shape = [int(n) for n in rng.integers(1, longest + 1, rank)]
    shape[-1] += int(rng.integers(4))
    return shape, [pick(rng, [0, 1, n + 1, int(rng.integers(1, n + 1)), (n + 1) // 2]) for n in shape]


def _scales(rng, shape, dtype):
    if dtype not in FLOATS:
        codes = np.where(rng.random(shape) < 0.7, 127 if dtype == E8M0 else 56, 0) + rng.integers(
            -9, 9, shape
        )
        return (codes % 256).astype(np.uint8).view(numpy_type(dtype))
    data = 2.0 ** np.where(rng.random(shape) < 0.5, rng.integers(-4, 4, shape), rng.uniform(-8, 4, shape))
    data *= rng.choice([1] * 12 + [-1, 2.0**-124, 2.0**-14, 2.0**120], shape)
    return _typed(np.where(rng.random(shape) < 0.05, rng.choice(SPECIALS, shape), data), dtype)


def _any_codes(rng, shape, dtype):
    bits = bit_count(dtype)
    return rng.integers(0, 2**bits, shape).astype(f"u{max(bits // 8, 1)}").view(numpy_type(dtype))


def _dynamic_call(rng, shape, block):
    scale_dtype = pick(rng, [*FLOATS, *FLOATS, E4M3, E8M0, E8M0])
    symmetric = scale_dtype not in FLOATS or rng.random() < 0.55
    y_dtype = pick(rng, MINIFLOATS if scale_dtype == E8M0 else ELEMENTS if symmetric else INTEGERS)
    grid, number = tile_numbers(shape, block)
    x = np.zeros(shape)
    for each in range(math.prod(grid)):
        x[number == each] = _tile(rng, int((number == each).sum()), y_dtype)
    call = {"x": _nudged(rng, _typed(x, pick(rng, FLOATS))), "y_dtype": y_dtype}
    if symmetric and scale_dtype != E8M0 and rng.random() < 0.3:
        call["global_scale"] = _scales(rng, (1,), "float32")
    if rng.random() < 0.25:
        groups, rows = int(rng.integers(4)), math.prod(shape[:-1])
        call["smooth"] = _scales(rng, (groups, shape[-1]) if groups else (shape[-1],), pick(rng, FLOATS))
        if groups:
            ends = [*sorted(rng.integers(0, rows + 1, groups - 1)), rows]
            call["group_index"] = np.array(ends, pick(rng, ["int32", "int64"]))
    return call | {"scale_dtype": scale_dtype, "symmetric": symmetric}


def _static_call(rng, op, shape, block):
    grid, number = tile_numbers(shape, block)
    call = {"scale": _scales(rng, grid, pick(rng, [*FLOATS, E4M3, E8M0]))}
    if rng.random() < 0.6:
        dtype, offset_shape = pick(rng, [*FLOATS * 3, *INTEGERS, "int32"]), pick(rng, [grid, grid, (1,)])
        if dtype in FLOATS:
            offset = rng.integers(-8, 9, offset_shape) * rng.choice([1, 0.5, 0.37], offset_shape)
            rare = rng.random(offset_shape) < 0.05
            call["offset"] = _typed(np.where(rare, rng.choice(SPECIALS, offset_shape), offset), dtype)
        else:
            call["offset"] = _any_codes(rng, offset_shape, dtype)
    if rng.random() < 0.3:
        call["global_scale"] = _scales(rng, (1,), "float32")
    if op == "antiquant":
        x_dtype = pick(rng, ELEMENTS)
        return call | {"x": _any_codes(rng, shape, x_dtype), "x_dtype": x_dtype, "y_dtype": pick(rng, FLOATS)}
    y_dtype, count = pick(rng, [*ELEMENTS, "int32"]), math.prod(shape)
    multiplies = "global_scale" not in call and rng.random() < 0.2
    with np.errstate(all="ignore"):
        step = call["scale"].astype(np.float64).ravel()[number] ** (-1 if multiplies else 1)
        aimed = _ties(rng, y_dtype, count).reshape(shape) * step
    x = np.where(rng.random(shape) < 0.6, aimed, _tile(rng, count, y_dtype).reshape(shape))
    call |= {"x": _nudged(rng, _typed(x, pick(rng, FLOATS))), "y_dtype": y_dtype}
    return call | {"scale_op": "multiply" if multiplies else "divide"}


def random_call(rng, op):
    shape, block = _tiling(rng)
    call = _dynamic_call(rng, shape, block) if op == "dynamic_quant" else _static_call(rng, op, shape, block)
    return call | {"block": block}
