"""Kernels for any recipe, written from docs/recipes.md in NumPy. They share no code with the oracle."""

import ml_dtypes
import numpy as np

ASCEND = {
    "division": "divide", "fused": "no", "intermediate": "float32", "antiquant_intermediate": "ascend",
    "offset_order": "before_rounding", "antiquant_offset": "add", "ties": "even", "integer_overflow": "clamp",
    "float8_overflow": "saturate", "float16_overflow": "saturate", "integer_nan": "zero", "float_nan": "zero",
    "flush": "divide", "float8_through": "none", "token_scale": "reciprocal", "token_codes": "scale",
    "zero_row": "unguarded", "amax_nan": "propagate", "amax_floor": 0, "scale_floor": 0, "zero_row_scale": 0,
}  # fmt: skip
# Choices that the onnx and torch presets accept. Where a preset leaves a choice unspecified, Ascend's is
# used.
ONNX = {
    "offset_order": "after_rounding", "antiquant_offset": "subtract", "antiquant_intermediate": "float32",
    "float16_overflow": "plain", "float_nan": "nan", "flush": "none",
}  # fmt: skip
TORCH = ONNX | {"division": "reciprocal", "token_scale": "divide", "amax_floor": 1e-5}

# Significant bits, and the exponents of the smallest normal and of the largest value.
FORMATS = {"float32": (24, -126, 127), "float16": (11, -14, 15), "bfloat16": (8, -126, 127)}
FORMATS |= {"float8_e4m3fn": (4, -6, 8), "float8_e5m2": (3, -14, 15)}


def rounded(value, name):
    """Rounds float64 to a format in one step. ml_dtypes would round twice, through float32."""
    value = np.asarray(value, np.float64)
    if name == "float64":
        return value
    bits, lowest, highest = FORMATS[name]
    step = np.ldexp(1.0, np.maximum(np.frexp(value)[1] - 1, lowest) - (bits - 1))
    result = np.rint(value / step) * step
    return np.where(np.abs(result) >= 2.0 ** (highest + 1), np.copysign(np.inf, value), result)


def exact_sum_rounded_to_odd(a, b):
    """A sum whose later rounding to a narrower format is that of the exact sum."""
    total = a + b
    error = (a - (total - (total - a))) + (b - (total - a))
    even = np.asarray(total).view(np.int64) % 2 == 0
    return np.where(
        np.isfinite(total) & (error != 0) & even, np.nextafter(total, np.copysign(np.inf, error)), total
    )


class Arithmetic:
    def __init__(self, recipe, name):
        self.recipe, self.name = recipe, name

    def step(self, operation, *operands, dividing=False):
        flushes = self.recipe["flush"] == "all" or (dividing and self.recipe["flush"] == "divide")
        smallest = 2.0 ** (FORMATS[self.name][1] if self.name in FORMATS else -1022) if flushes else 0

        def flushed(value):
            return np.where(np.abs(value) < smallest, np.copysign(0.0, value), value)

        return flushed(rounded(operation(*map(flushed, operands)), self.name))

    def load(self, array):
        return rounded(np.asarray(array).astype(np.float64), self.name)

    def add(self, a, b):
        return self.step(np.add, a, b)

    def multiply(self, a, b):
        return self.step(np.multiply, a, b)

    def divide(self, a, b):
        return self.step(np.divide, a, b, dividing=True)

    def reciprocal(self, scale):
        name = "float32" if self.recipe["division"] == "reciprocal_float32" else self.name
        return self.load(Arithmetic(self.recipe, name).divide(1.0, scale))


def to_integer(value, ties):
    below = np.floor(value)
    at_tie = {
        "even": np.rint(value),
        "up": below + 1,
        "away": below + (value > 0),
        "toward_zero": below + (value < 0),
    }
    return np.where(value - below == 0.5, at_tie[ties], np.rint(value))


def float_codes(value, dtype, overflow, nan):
    largest = float(ml_dtypes.finfo(np.dtype(dtype)).max)
    result = rounded(value, dtype)
    if overflow == "saturate":
        result = np.clip(result, -largest, largest)
    return np.where(np.isnan(value) & (nan == "zero"), 0.0, result).astype(dtype)


def codes(value, dtype, recipe, offset=0.0):
    if "float8" in dtype:
        through = recipe["float8_through"]
        value = value if through == "none" else rounded(value, through)
        return float_codes(value, dtype, recipe["float8_overflow"], recipe["float_nan"])
    limits = ml_dtypes.iinfo(np.dtype(dtype))
    lowest = -limits.max if recipe["integer_overflow"] == "symmetric" and limits.min < 0 else limits.min
    for_nan = {"zero": 0, "lowest": limits.min, "highest": limits.max}
    if recipe["integer_nan"] == "offset":
        value = np.where(np.isnan(value), offset, value)
    result = np.clip(to_integer(value, recipe["ties"]), lowest, limits.max)
    return (
        np.where(np.isnan(value), for_nan.get(recipe["integer_nan"], 0), result)
        .astype(np.int64)
        .astype(dtype)
    )


def spread(parameter, x, axis, group_size=0):
    if group_size:
        return np.take(parameter, np.arange(x.shape[axis]) // group_size, axis)
    shape = [1] * x.ndim
    shape[axis] = parameter.size
    return parameter.reshape(shape)


def quantize_kernel(choices):
    recipe = ASCEND | choices

    def quantize(x, scale, offset=None, *, y_dtype, axis):
        name = recipe["intermediate"]
        math = Arithmetic(recipe, scale.dtype.name if name == "scale_dtype" else name)
        left, scale = math.load(x), math.load(spread(scale, x, axis))
        right = None if recipe["division"] == "divide" else math.reciprocal(scale)
        value = math.divide(left, scale) if right is None else math.multiply(left, right)
        if offset is None:
            return codes(value, y_dtype, recipe)
        offset = spread(offset, x, axis).astype(np.float64)
        if recipe["offset_order"] == "after_rounding" and "int" in y_dtype:
            value = to_integer(value, recipe["ties"]) + offset
        elif recipe["fused"] == "yes" and right is not None:
            value = math.step(
                lambda a, b, c: exact_sum_rounded_to_odd(a * b, c), left, right, math.load(offset)
            )
        else:
            value = math.add(value, math.load(offset))
        return codes(value, y_dtype, recipe, offset)

    return quantize


def antiquant_kernel(choices):
    recipe = ASCEND | choices

    def antiquant(x, scale, offset=None, *, y_dtype, axis, group_size):
        in_half = scale.dtype == np.float16 and "int" in x.dtype.name
        named = {
            "ascend": "float16" if in_half else "float32",
            "scale_dtype": scale.dtype.name,
            "y_dtype": y_dtype,
        }
        math = Arithmetic(
            recipe, named.get(recipe["antiquant_intermediate"], recipe["antiquant_intermediate"])
        )
        value = math.load(x)
        if offset is not None:
            offset = math.load(spread(offset, x, axis, group_size))
            value = math.add(value, offset if recipe["antiquant_offset"] == "add" else -offset)
        value = math.multiply(value, math.load(spread(scale, x, axis, group_size)))
        if y_dtype in ("float32", math.name):
            return rounded(value, y_dtype).astype(y_dtype)
        return float_codes(value, y_dtype, recipe["float16_overflow"], recipe["float_nan"])

    return antiquant


def per_token_kernel(choices):
    recipe = ASCEND | choices

    def per_token_quant(x, *, y_dtype):
        math = Arithmetic(recipe, "float32")
        q = {"int8": 127.0, "int4": 7.0, "float8_e4m3fn": 448.0, "float8_e5m2": 57344.0}[y_dtype]
        x = math.load(x)
        sizes = np.where(np.isnan(x), 0, np.abs(x)) if recipe["amax_nan"] == "ignore" else np.abs(x)
        zero_row = sizes.max(-1, keepdims=True) == 0
        amax = np.maximum(sizes.max(-1, keepdims=True), math.load(recipe["amax_floor"]))
        scale = (
            math.divide(amax, q)
            if recipe["token_scale"] == "divide"
            else math.multiply(amax, math.load(1 / q))
        )
        scale = np.maximum(scale, math.load(recipe["scale_floor"]))
        fixed = recipe["zero_row_scale"] or recipe["zero_row"] == "scale_one"
        scale = np.where(zero_row, math.load(fixed), scale) if fixed else scale
        if recipe["token_codes"] == "amax":
            value = math.multiply(x, np.where(zero_row & bool(fixed), 1.0, math.divide(q, amax)))
        elif recipe["division"] == "divide":
            value = math.divide(x, scale)
        else:
            value = math.multiply(x, math.reciprocal(scale))
        value = np.where(zero_row, 0.0, value) if recipe["zero_row"] == "codes_zero" else value
        return codes(value, y_dtype, recipe), scale[..., 0].astype(np.float32)

    return per_token_quant


KERNELS = {"quantize": quantize_kernel, "antiquant": antiquant_kernel, "per_token_quant": per_token_kernel}
FLOAT8 = ["float8_e4m3fn", "float8_e5m2"]
ONLY = {
    "quantize": {"y_dtype": ["int8", "uint8", "int4", "int32", *FLOAT8]},
    "antiquant": {"x": ["int8", "int4", *FLOAT8]},
    "per_token_quant": {"y_dtype": ["int8", "int4", *FLOAT8], "saturate": True},
}
