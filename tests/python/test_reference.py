"""reference and verify."""

import json

import ml_dtypes
import numpy as np
import pytest

import quantfuzz


@pytest.mark.parametrize(("recipe", "expected"), [("ascend", 2), ("onnx", 1), ({"ties": "toward_zero"}, 1)])
def test_the_recipe_decides(recipe, expected):
    y = quantfuzz.reference("quantize", x=[0.5], scale=1, offset=1, y_dtype=np.int8, recipe=recipe)
    assert (y.dtype, y.tolist()) == (np.int8, [expected])


def test_a_recipe_file_is_read_and_nibble_order_does_not_show(tmp_path):
    path = tmp_path / "my recipe.json"
    path.write_text(json.dumps({"base": "onnx", "nibbles": "high_first"}))
    y = quantfuzz.reference("quantize", x=[1, -2, 30, -40], scale=1, y_dtype="int4", recipe=path)
    assert (y.dtype, y.tolist()) == (ml_dtypes.int4, [1, -2, 7, -8])


def test_per_token_quant_gives_a_pair():
    y, scale = quantfuzz.reference("per_token_quant", x=np.float16([[127, -3], [0, 254]]), y_dtype="int8")
    assert (y.tolist(), scale.dtype, scale.tolist()) == ([[127, -3], [0, 127]], np.float32, [1, 2])


def test_strided_and_big_endian_arrays_are_read_by_value():
    x = np.arange(12, dtype=">f4").reshape(3, 4).T
    y = quantfuzz.reference("quantize", x=x, scale=np.float32([1, 9, 1, 9, 1])[::2], y_dtype="int8")
    assert np.array_equal(y, x)
    assert quantfuzz.verify("quantize", np.asfortranarray(y), x=x, scale=1, y_dtype="int8").ok


def test_verify_finds_one_wrong_element():
    call = {"x": np.linspace(-99, 99, 100_000, dtype=np.float32), "scale": 1, "y_dtype": "int8"}
    y = np.rint(call["x"]).astype(np.int8)
    assert quantfuzz.verify("quantize", y, **call).ok
    y[54_321] += 1
    report = quantfuzz.verify("quantize", y, **call)
    assert (report.ok, report.failed) == (False, 1)
    assert "y[54321]" in report


def test_verify_of_nothing_but_unspecified_elements_is_no_pass():
    assert not quantfuzz.verify(
        "quantize", np.int8([5]), x=[np.nan], scale=1, y_dtype="int8", recipe="onnx"
    ).ok


def test_int4_may_come_in_int8_if_it_fits():
    call = {"x": [1, -9], "scale": 1, "y_dtype": "int4"}
    assert quantfuzz.verify("quantize", np.int8([1, -8]), **call).ok
    with pytest.raises(ValueError, match="y holds 8, which is no int4"):
        quantfuzz.verify("quantize", np.int8([1, 8]), **call)


@pytest.mark.parametrize(
    ("op", "call", "message"),
    [
        ("quantise", {}, "quantise"),
        ("antiquant", {"x": [[1.9, 2]], "scale": 1, "y_dtype": "float32"}, "x: holds 1.9, which is no int8"),
        ("antiquant", {"x": [[1, 200]], "scale": 1, "y_dtype": "float32"}, "x: holds 200, which is no int8"),
        ("quantize", {"x": [1], "scale": 1}, "y_dtype is required"),
        ("quantize", {"x": [1], "y_dtype": "int8"}, "needs the input scale"),
        ("quantize", {"x": np.ones(1), "scale": 1, "y_dtype": "int8"}, "x: .*float64"),
        (
            "quantize",
            {"x": [1], "scale": 1, "y_dtype": "int8", "zero_point": 1},
            "has no 'zero_point'; it takes x, scale",
        ),
        ("quantize", {"x": [1], "scale": 1, "y_dtype": "int8", "axis": 3}, "invalid_argument: .*axis"),
        (
            "group_quant",
            {"x": [[1]], "scale": [[1]], "group_index": [2], "y_dtype": "int8"},
            "group_index_last_mismatch",
        ),
    ],
)
def test_a_bad_call_is_named(op, call, message):
    with pytest.raises(ValueError, match=message):
        quantfuzz.reference(op, **call)


def test_numpy_scalars_and_a_kept_dimension_are_taken():
    assert quantfuzz.reference(
        "quantize", x=[3], scale=np.float64(0.5), offset=np.int64(1), y_dtype="int8"
    ) == [7]
    outputs = np.int8([[127, -3]]), np.float32([[1]])
    assert quantfuzz.verify("per_token_quant", outputs, x=[[127, -3]], y_dtype="int8").ok


def test_a_whole_offset_stays_exact():
    y = quantfuzz.reference("quantize", x=[0], scale=1, offset=2**24 + 1, y_dtype="int32", recipe="onnx")
    assert y == [2**24 + 1]
    with pytest.raises(ValueError, match="group_index: holds a value that is no"):
        quantfuzz.reference("group_quant", x=[[1]], scale=[[1]], group_index=[2**70], y_dtype="int8")
