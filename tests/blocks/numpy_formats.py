"""The dtypes and casts of docs/block-operators.md in NumPy. Every value is held as a float64."""

import ml_dtypes
import numpy as np

FLOATS = ["float32", "float16", "bfloat16"]
E4M3, E8M0 = "float8_e4m3fn", "float8_e8m0fnu"
INTEGERS = ["int2", "uint2", "int4", "uint4", "int8", "uint8", "int16", "uint16"]
MINIFLOATS = [
    "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", E4M3, "float8_e5m2",
    "float8_e4m3fnuz", "float8_e5m2fnuz",
]  # fmt: skip
ELEMENTS = [*INTEGERS, *MINIFLOATS, "hifloat8", "nf4"]

NF4 = np.frombuffer(
    bytes.fromhex(
        "BF800000 BF3239B1 BF066B30 BECA32A0 BE91A24D BE3D353F BDBA7871 00000000"
        "3DA2FAFF 3E24CAE3 3E7C04DD 3EAD033A 3EE1A4B8 3F1007AB 3F3913B3 3F800000"
    ),
    ">f4",
).astype(np.float64)
NF4_CUTS = ((NF4[:-1] + NF4[1:]) / 2).astype(np.float32).astype(np.float64)


def _hifloat8_size(code):
    bits = f"{code:07b}"
    if bits.startswith("0000"):
        return 2.0 ** (code - 23) if code else 0.0
    if bits.startswith("0001"):
        return 1 + (code & 7) / 8
    prefix, width = next(p for p in [("001", 0), ("01", 1), ("10", 2), ("11", 3)] if bits.startswith(p[0]))
    sign, rest = bits[len(prefix)], bits[len(prefix) + 1 :]
    exponent, mantissa = int("1" + rest[:width], 2), rest[width:]
    return 2.0 ** (-exponent if sign == "1" else exponent) * (1 + int(mantissa, 2) / 2 ** len(mantissa))


# The code of Inf has the size 49152 here, which is the value that overflows.
HIFLOAT8_SIZES = np.array([_hifloat8_size(code) for code in range(128)])


def numpy_type(name):
    return np.dtype(np.uint8 if name in ("nf4", "hifloat8") else getattr(ml_dtypes, name, name))


def limits(name):
    """L and H."""
    if "int" in name:
        info = ml_dtypes.iinfo(numpy_type(name))
        return float(info.min), float(info.max)
    highest = {"nf4": 1.0, "hifloat8": 32768.0}.get(name) or float(ml_dtypes.finfo(numpy_type(name)).max)
    return -highest, highest


def bit_count(name):
    if name in ("nf4", "hifloat8"):
        return 4 if name == "nf4" else 8
    return (ml_dtypes.iinfo if "int" in name else ml_dtypes.finfo)(numpy_type(name)).bits


def values(array, name=None):
    if name == "nf4":
        return NF4[array]
    if name == "hifloat8":
        sizes = np.where(array & 127 == 0x6F, np.inf, HIFLOAT8_SIZES[array & 127])
        return np.where(array == 0x80, np.nan, np.where(array > 127, -sizes, sizes))
    return np.asarray(array).astype(np.float64)


def rounded(value, name):
    """Rounds to a float in one step, ties to even. ml_dtypes would round twice, through float32."""
    value = np.asarray(value, np.float64)
    if name == "float64":
        return value
    info = ml_dtypes.finfo(numpy_type(name))
    step = np.ldexp(1.0, np.maximum(np.frexp(value)[1] - 1, info.minexp) - info.nmant)
    result = np.rint(value / step) * step
    return np.where(np.abs(result) > float(info.max), np.copysign(np.inf, value), result)


def ladder(name):
    """The sizes of a small float's finite values in rising order, and then Next."""
    if name == "hifloat8":
        return np.sort(HIFLOAT8_SIZES)
    sizes = values(np.arange(2 ** (bit_count(name) - 1), dtype=np.uint8).view(numpy_type(name)))
    sizes = sizes[np.isfinite(sizes)]
    return np.append(sizes, 2 * sizes[-1] - sizes[-2])


def has_nan(name):
    return "float8" in name


def small_float_codes(value, name, ties, overflow, nan):
    """The cast to a minifloat or hifloat8. NaN gives +0 in a format that has none."""
    steps = ladder(name)
    size = np.minimum(np.abs(np.nan_to_num(value)), steps[-1])
    low = np.minimum(np.searchsorted(steps, size, "right") - 1, len(steps) - 2)
    middle = (steps[low] + steps[low + 1]) / 2
    at_tie = {"even": low % 2 == 1, "away": True, "toward_zero": False}[ties]
    index = low + np.where(size == middle, at_tie, size > middle)
    if overflow == "saturate" or not has_nan(name):
        index = np.minimum(index, len(steps) - 2)
    keeps_nan = nan == "nan" and has_nan(name)
    if name == "hifloat8":
        codes = np.argsort(HIFLOAT8_SIZES)[index] + 128 * ((value < 0) & (index > 0))
        return np.where(np.isnan(value), 0x80 * keeps_nan, codes).astype(np.uint8)
    result = np.copysign(np.where(index == len(steps) - 1, np.inf, steps[index]), value)
    return np.where(np.isnan(value), np.nan if keeps_nan else 0.0, result).astype(numpy_type(name))


def differ(a, b, zeros_equal=False):
    """Where two arrays of one dtype differ. All NaNs are equal."""
    a, b = values(a), values(b)
    same = (a == b) & (zeros_equal | (np.signbit(a) == np.signbit(b)))
    return ~(same | np.isnan(a) & np.isnan(b))
