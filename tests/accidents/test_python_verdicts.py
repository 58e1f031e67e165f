"""The same accidents in Python, and recipes that forgave or blamed too much."""

import time

import ml_dtypes
import numpy as np
import pytest

import quantfuzz

TOKENS = {"x": "float32", "y_dtype": "int8", "saturate": True, "data": "ordinary"}
TENSOR = {"x": "float32", "scale": "float32", "y_dtype": "int8", "granularity": "tensor"}


def to_int8(values):
    return np.clip(np.rint(np.nan_to_num(values)), -128, 127).astype(np.int8)


def static(x, scale):
    return to_int8(x / scale.item())


def peaks(x):
    return np.abs(x).max(axis=-1, keepdims=True, initial=0)


def test_an_unspecified_choice_admits_only_what_one_of_its_values_gives():
    def verdict(code, scale):
        outputs = np.int8([[code]]), np.float32([scale])
        return quantfuzz.verify(
            "per_token_quant", outputs, recipe="onnx", x=np.float32([[9]]), y_dtype="int8"
        )

    divided, multiplied = np.float32(9) / np.float32(127), np.float32(9) * np.float32(1 / 127)
    assert divided != multiplied
    assert verdict(127, divided).ok
    assert verdict(127, multiplied).ok
    assert [each.key for each in verdict(0, 1e6).findings] == ["per_token_quant/scale"]


def test_what_a_recipe_leaves_open_is_stated_and_counted():
    def kernel(x, saturate):
        scale = np.where(peaks(x) == 0, np.float32(123), peaks(x) / np.float32(127))
        return np.where(peaks(x) == 0, np.int8(99), to_int8(x / scale)), scale

    only = TOKENS | {"data": "finite"}
    report = quantfuzz.check("per_token_quant", kernel, recipe="onnx", only=only, sizes="small")
    assert report.ok, report
    assert report.data["operators"][0]["elements"]["unspecified"] > 0
    assert "unspecified" in report
    assert "the scale and codes of a row of zeros" in quantfuzz.identify("per_token_quant", kernel, only=only)


def test_scales_that_are_too_large_are_not_put_down_to_a_floor():
    x = np.float32([[1, 0.5], [0.25, 1]])
    scale = 9 * peaks(x) / np.float32(127)
    report = quantfuzz.verify(
        "per_token_quant", (to_int8(x / scale), scale), recipe="torch", x=x, y_dtype="int8"
    )
    assert not report.ok
    assert not any("floor" in cause for each in report.findings for cause in each.fits)


def test_identify_invents_no_floor():
    def kernel(x, saturate):
        scale = peaks(x) / np.float32(127)
        return to_int8(x * (1 / scale)), scale

    found = quantfuzz.identify("per_token_quant", kernel, only=TOKENS)
    assert found.ok, found
    tiny = np.float32([[8e-6, 1e-6]])
    assert quantfuzz.verify(
        "per_token_quant", kernel(tiny, True), recipe=found.recipe, x=tiny, y_dtype="int8"
    )


def test_identify_finds_a_multiplier_from_the_reciprocal_of_the_maximum():
    def kernel(x, saturate):
        amax = peaks(x).astype(np.float32)
        return to_int8(x.astype(np.float32) * (np.float32(127) * (1 / amax))), amax / np.float32(127)

    only = TOKENS | {"x": "float16"}
    found = quantfuzz.identify("per_token_quant", kernel, only=only)
    assert found.ok, found
    assert quantfuzz.check("per_token_quant", kernel, recipe=found.recipe, only=only, sizes="small").ok


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_reciprocal_rounded_to_16_bits_has_a_recipe(dtype):
    def kernel(x, scale):
        return to_int8(x.astype(np.float32) * (1 / scale).astype(dtype).astype(np.float32).item())

    only = TENSOR | {"x": dtype, "data": "ordinary"}
    found = quantfuzz.identify("quantize", kernel, only=only)
    assert found.ok, found
    assert found.recipe["division"] in (f"reciprocal_{np.dtype(dtype).name}", "reciprocal_x_dtype")
    assert quantfuzz.check("quantize", kernel, recipe=found.recipe, only=only, sizes="small").ok


@pytest.mark.parametrize("code", [0x00, 0x80])
def test_onnx_takes_either_zero_for_minus_zero_plus_a_zero_point(code):
    float8 = ml_dtypes.float8_e4m3fn
    call = {
        "x": np.float32([-0.0, 1]),
        "scale": 1.0,
        "offset": 0,
        "y_dtype": "float8_e4m3fn",
        "recipe": "onnx",
    }
    report = quantfuzz.verify("quantize", np.uint8([code, 0x38]).view(float8), **call)
    assert report.ok, report
    assert report.data["operators"][0]["elements"]["checked"] == 2
    assert quantfuzz.reference("quantize", **call).view(np.uint8)[0] == 0


def test_a_finding_under_torch_says_what_that_recipe_covers():
    report = quantfuzz.verify("quantize", np.int8([3]), recipe="torch", x=[1.0], scale=1.0, y_dtype="int8")
    assert "CPU" in report
    assert "bfloat16" in report


def test_uint8_codes_are_uint8_unless_the_recipe_or_the_array_says_hifloat8():
    codes = np.uint8([[0, 3, 128, 255]])
    call = {"scale": 2.0, "offset": 128, "y_dtype": "float16"}
    assert quantfuzz.reference("antiquant", x=codes, recipe="onnx", **call).tolist() == [[-256, -250, 0, 254]]
    named = quantfuzz.reference("antiquant", x=codes, x_dtype="uint8", **call)
    assert named.tolist() == [[256, 262, 512, 766]]

    call = {"scale": 1.0, "y_dtype": "float16"}
    marked = quantfuzz.reference("quantize", x=[[1.5, -2.0]], scale=1.0, y_dtype="hifloat8")
    assert quantfuzz.reference("antiquant", x=marked, recipe="onnx", **call).tolist() == [[1.5, -2]]
    assert quantfuzz.reference("antiquant", x=np.uint8(marked.tolist()), **call).tolist() == [[1.5, -2]]


def test_a_scale_may_be_a_column():
    y = quantfuzz.reference(
        "quantize", x=np.float32([[2, 4], [4, 8]]), scale=np.float32([[1], [2]]), axis=0, y_dtype="int8"
    )
    assert y.tolist() == [[2, 4], [2, 4]]


def test_a_timeout_holds_without_isolation():
    def kernel(x, scale):
        while x.size == 7:
            time.sleep(0.01)
        return static(x, scale)

    report = quantfuzz.check("quantize", kernel, only=TENSOR | {"max_elements": 8}, timeout=0.2)
    assert "quantize/hang" in [each.key for each in report.findings]


@pytest.mark.parametrize("multiple", [128, 4096])
def test_a_row_multiple_does_not_defeat_small_sizes(multiple):
    sizes = []

    def kernel(x, scale):
        sizes.append(x.size)
        return static(x, scale)

    only = TENSOR | {"row_multiple": multiple, "data": "ordinary"}
    assert quantfuzz.check("quantize", kernel, only=only, sizes="small", seconds=1).ok
    assert max(sizes) <= 300_000  # Twice the largest small case.


def test_a_report_says_what_was_left_out_and_strict_fails_on_it():
    def kernel(x, scale):
        if np.isinf(x).any():
            raise quantfuzz.Unsupported("finite values only")
        return static(x, scale)

    options = {"only": TENSOR | {"max_elements": 64}, "recipe": {"flush": "none"}}
    report = quantfuzz.check("quantize", kernel, **options)
    assert report.ok, report
    assert (report.directed_share, report.not_reached) == (1, [])
    assert all(each in report for each in ("declined", "Inf in x", "finite values only"))
    assert not quantfuzz.check("quantize", kernel, strict=True, **options).ok
    assert quantfuzz.check("quantize", static, strict=True, **options).ok


def test_known_findings_that_hide_everything_are_no_pass():
    def kernel(x, scale):
        raise RuntimeError("no device")

    report = quantfuzz.check("quantize", kernel, only=TENSOR, known=["quantize/error"], seconds=0.2)
    assert not report.ok
    assert "next to nothing" in report.errors[0]
