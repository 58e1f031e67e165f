"""Kernels that match their recipes, and whose results would still spoil a model."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from block_tools import build, command, passes, report, saved

import quantfuzz

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOAT8_ROWS = {"only": "x=float32 y_dtype=float8_e4m3fn saturate=true", "max_calls": 100}


def to_float8(floor):
    def kernel(x):
        scale = np.maximum(np.abs(x).max(-1), np.float32(floor)) / np.float32(448)
        return np.clip(x / scale[..., None], -448, 448).astype(ml_dtypes.float8_e4m3fn), scale

    return kernel


@pytest.mark.parametrize("recipe", ["ieee", "onnx"])
def test_a_zero_row_that_gives_nan_is_a_hazard_even_if_unspecified(recipe):
    result = quantfuzz.check("per_token_quant", to_float8(0), recipe=recipe, **FLOAT8_ROWS)
    assert result.ok, result
    assert result.findings == []
    (hazard,) = (each for each in result.hazards if each.kind == "non_finite")
    assert hazard.call["x"].size <= 2
    assert np.isfinite(hazard.call["x"]).all()
    assert np.isnan(to_float8(0)(**hazard.call)[0].astype(np.float32)).any()


def test_a_floor_on_the_maximum_leaves_no_hazard():
    recipe = {"base": "ieee", "amax_floor": 1e-5}
    result = quantfuzz.check("per_token_quant", to_float8(1e-5), recipe=recipe, **FLOAT8_ROWS)
    assert (result.ok, result.hazards) == (True, [])


def test_a_reciprocal_that_overflows_float16_misses_the_round_trip():
    def kernel(x, scale):
        return np.clip(np.nan_to_num(np.rint(x * (np.float16(1) / scale))), -128, 127).astype(np.int8)

    recipe = {"base": "torch", "intermediate": "scale_dtype"}
    only = "x=float16 scale=float16 y_dtype=int8 granularity=tensor"
    result = quantfuzz.check("quantize", kernel, recipe=recipe, only=only, max_calls=200)
    assert result.ok, result
    (hazard,) = result.hazards
    x, scale = (float(hazard.call[name].item()) for name in ("x", "scale"))
    assert abs(kernel(**hazard.call).item() - x / scale) > 1


def test_clipping_and_the_callers_degenerate_scales_are_no_hazards():
    assert passes("check", "--kernel", build(Path(__file__).parent / "faulty.c"), "--strict")["hazards"] == []
    ports = ["--op=quantize", "--op=antiquant", "--op=group_quant", "--max-calls", 150]
    assert passes("check", *ports)["hazards"] == []


def test_only_a_strict_run_fails_and_saves_the_case():
    run = ["check", "--op", "per_token_quant", "--sizes", "small", "--only", "x=float16 y_dtype=float8_e5m2"]
    hazards = passes(*run)["hazards"]
    assert "per_token_quant/non_finite" in [each["key"] for each in hazards]
    assert not Path("findings").exists()
    assert report("replay", "--strict", saved("case.json", hazards[0]["case"]), status=1)["hazards"]

    strict = report(*run, "--strict", "--junit", "out.xml", status=1)
    assert strict["findings"] == []
    assert "<failure" in Path("out.xml").read_text()
    assert json.loads(Path(strict["hazards"][0]["file"]).read_text())["inputs"]
    assert command(*run, "--strict", *(f"--known={each['key']}" for each in hazards)).returncode == 0


def test_verify_finds_one_zero_row_in_a_dump():
    x = np.random.default_rng(1).normal(size=(300, 200)).astype(np.float32)
    x[271] = 0
    y, scale = to_float8(0)(x)
    result = quantfuzz.verify(
        "per_token_quant", (y, scale), x=x, y_dtype="float8_e4m3fn", recipe="ieee", saturate=True
    )
    assert result.ok, result
    assert [each.key for each in result.hazards] == ["per_token_quant/non_finite"]
