"""The oracle's casts against ml_dtypes. It lacks nf4, and hifloat8, which has the cast_hifloat8 cases."""

import os
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

DTYPES = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8_e5m2": ml_dtypes.float8_e5m2,
    "float8_e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "float8_e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "float6_e2m3fn": ml_dtypes.float6_e2m3fn,
    "float6_e3m2fn": ml_dtypes.float6_e3m2fn,
    "float4_e2m1fn": ml_dtypes.float4_e2m1fn,
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def oracle(name, mode, words):
    program = Path(os.environ["QUANTFUZZ_BIN"]) / "oracle_cast"
    done = subprocess.run([program, name, mode], input=words.tobytes(), capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.uint32)


def from_codes(codes, dtype):
    return codes.astype(f"u{np.dtype(dtype).itemsize}").view(dtype).astype(np.float32)


def assert_same(got, expected):
    assert np.array_equal(np.isnan(got), np.isnan(expected))
    numbers = ~np.isnan(expected)
    assert np.array_equal(got[numbers].view(np.uint32), expected[numbers].view(np.uint32))


@pytest.fixture(scope="module")
def inputs():
    """Every float32 whose low 12 bits are 0, and its neighbours: these cover each code and tie under test."""
    grid = np.arange(1 << 20, dtype=np.uint32) << 12
    return np.concatenate([grid - 1, grid, grid + 1]).view(np.float32)


@pytest.mark.parametrize("name", [*DTYPES, "float8_e8m0fnu", "int2", "uint2", "int4", "uint4"])
def test_every_code_decodes_alike(name):
    dtype = getattr(ml_dtypes, name, np.float16)
    codes = np.arange(
        1 << (ml_dtypes.iinfo if "int" in name else ml_dtypes.finfo)(dtype).bits, dtype=np.uint32
    )
    assert_same(oracle(name, "decode", codes).view(np.float32), from_codes(codes, dtype))


def test_nf4_counts_the_cuts_below_a_value(inputs):
    values = oracle("nf4", "decode", np.arange(16, dtype=np.uint32)).view(np.float32)
    assert list(values[[0, 7, 15]]) == [-1, 0, 1]
    cuts = ((values[:-1].astype(np.float64) + values[1:]) / 2).astype(np.float32)
    x = np.concatenate([inputs[~np.isnan(inputs)], cuts, np.nextafter(cuts, 2), np.nextafter(cuts, -2)])
    assert np.array_equal(oracle("nf4", "saturate", x), np.searchsorted(cuts, x, side="left"))


@pytest.mark.parametrize("name", DTYPES)
def test_plain_cast(name, inputs):
    dtype = DTYPES[name]
    if ml_dtypes.finfo(dtype).bits < 8:  # These formats have no NaN, so the cast of one is unspecified.
        inputs = inputs[~np.isnan(inputs)]
    assert_same(from_codes(oracle(name, "plain", inputs), dtype), inputs.astype(dtype).astype(np.float32))


@pytest.mark.parametrize("name", DTYPES)
def test_saturating_cast(name, inputs):
    dtype = DTYPES[name]
    largest = np.float32(ml_dtypes.finfo(dtype).max)
    clamped = np.where(np.isnan(inputs), np.float32(0), np.clip(inputs, -largest, largest))
    assert_same(from_codes(oracle(name, "saturate", inputs), dtype), clamped.astype(dtype).astype(np.float32))
