"""Which Python kernels get block cases, what they may return, and their reproducers."""

import numpy as np
import pytest
from numpy_formats import E8M0, numpy_type

import quantfuzz

OLD_DTYPES = {"int8", "uint8", "int4", "int32", "float8_e4m3fn", "float8_e5m2", "hifloat8"}
SMALL = {"x": "float32", "max_elements": 64}


def record(calls, **call):
    calls.append(call)
    raise quantfuzz.Unsupported


def run(kernel, only=None, **options):
    return quantfuzz.check("quantize", kernel, only=SMALL | (only or {}), seconds=0.1, **options)


def test_a_defaulted_parameter_called_block_keeps_its_default():
    calls = []
    run(lambda x, scale, *, y_dtype, axis, block=1024: record(calls, y_dtype=y_dtype, block=block))
    assert {call["block"] for call in calls} == {1024}
    assert {call["y_dtype"] for call in calls} <= OLD_DTYPES


def test_a_kernel_that_takes_any_keyword_gets_no_new_one():
    calls = []
    run(lambda **call: record(calls, **call), recipe="onnx")
    assert calls
    assert not any({"block", "global_scale"} & call.keys() for call in calls)
    assert {call["y_dtype"] for call in calls} <= OLD_DTYPES


def test_a_parameter_without_a_default_opts_in():
    calls = []
    run(lambda x, scale, *, y_dtype, block: record(calls, rank=x.ndim, block=block, grid=scale.ndim))
    assert calls
    assert all(call["rank"] == len(call["block"]) == call["grid"] for call in calls)


@pytest.mark.parametrize(
    "options",
    [
        {"recipe": "ieee"},
        {"only": {"y_dtype": ["int8", "uint4"]}},
        {"only": {"block": [1, 4]}},
        {"only": {"ragged": True}},
    ],
    ids=["preset", "dtype", "block", "ragged"],
)
def test_a_new_name_opts_in(options):
    calls = []
    run(lambda **call: record(calls, **call), **options)
    assert any(call.get("block") for call in calls)


@pytest.mark.parametrize(
    ("only", "holds"),
    [
        ({"block": [2, 3]}, lambda x, block, **_: block == [2, 3]),
        ({"block": [1, 4], "ragged": True}, lambda x, **_: x.shape[-1] % 4 != 0),
        ({"block": [1, 4], "ragged": False}, lambda x, **_: x.shape[-1] % 4 == 0),
        (
            {"granularity": "tensor"},
            lambda x, block, **_: all(b == 0 or b >= n for b, n in zip(block, x.shape, strict=True)),
        ),
        ({"symmetric": False}, lambda symmetric, y_dtype, **_: not symmetric and "int" in y_dtype),
        (
            {"scale_dtype": E8M0},
            lambda scale_dtype, **call: scale_dtype == E8M0 and "global_scale" not in call,
        ),
        ({"global_scale": "float32"}, lambda global_scale, **_: global_scale.size == 1),
        (
            {"smooth": "float16"},
            lambda x, smooth, **_: smooth.dtype == np.float16 and smooth.shape[-1] == x.shape[-1],
        ),
    ],
)
def test_a_filter_holds_for_every_call(only, holds):
    calls = []
    only = SMALL | {"min_elements": 1} | only
    quantfuzz.check("dynamic_quant", lambda **call: record(calls, **call), only=only, seconds=0.05)
    assert calls
    assert all(holds(**call) for call in calls)


def test_a_kernel_must_take_the_block_unless_only_fixes_it():
    def kernel(x):
        return quantfuzz.reference("dynamic_quant", x=x, y_dtype="int8", block=[1, 0])

    with pytest.raises(TypeError, match="block"):
        quantfuzz.check("dynamic_quant", kernel, only={"y_dtype": "int8"})
    only = SMALL | {"y_dtype": "int8", "block": [1, 0], "rank": 2}
    assert quantfuzz.check("dynamic_quant", kernel, only=only, seconds=0.05).ok


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda y, scale, offset: (y, scale), "offset"),
        (lambda y, scale, offset: (y, scale, offset.astype(np.int8)), "float32"),
        (lambda y, scale, offset: (y, scale.T, offset), "shape"),
        (lambda y, scale, offset: (y.astype(np.uint8) + 16, scale, offset), "uint4"),
    ],
)
def test_a_result_of_the_wrong_form_is_refused_with_the_cause(change, cause):
    call = {"x": np.float32([[1, 2, 4]] * 2), "y_dtype": "uint4", "block": [1, 0], "symmetric": False}
    with pytest.raises(ValueError, match=cause):
        quantfuzz.verify("dynamic_quant", change(*quantfuzz.reference("dynamic_quant", **call)), **call)


def test_codes_may_come_in_the_integers_that_libraries_use():
    call = {"x": np.float32([[1, -2, 6]]), "y_dtype": "float4_e2m1fn", "block": [1, 0], "scale_dtype": E8M0}
    assert quantfuzz.verify("dynamic_quant", (np.uint8([[2, 12, 7]]), np.uint8([[127]])), **call).ok
    y, scale = quantfuzz.reference("dynamic_quant", **call)
    assert (y.dtype, scale.dtype) == (numpy_type("float4_e2m1fn"), numpy_type(E8M0))


def named(name):
    return lambda recipe: lambda x: quantfuzz.reference(name, x=x, recipe=recipe)


def from_nf4(recipe):
    def kernel(x, scale, *, x_shape, y_dtype):
        codes = np.stack([x >> 4, x & 15], -1).ravel()[: np.prod(x_shape)].reshape(x_shape)
        return quantfuzz.reference("nf4-dequant", x=codes, scale=scale, y_dtype=y_dtype, recipe=recipe)

    return kernel


def any_call(op):
    return lambda recipe: lambda **call: quantfuzz.reference(op, recipe=recipe, **call)


@pytest.mark.parametrize(
    ("op", "make", "only", "right", "wrong"),
    [
        ("mxfp4", named("mxfp4"), {}, "ocp-mx", {"exponent": "ceil"}),
        ("q4_1", named("q4_1"), {}, "ggml-q4_1", {"token_codes": "scale"}),
        ("nf4-dequant", from_nf4, {}, "bitsandbytes-nf4", {"antiquant_intermediate": "y_dtype"}),
        (
            "dynamic_quant",
            any_call("dynamic_quant"),
            {"symmetric": False, "y_dtype": "int2", "group_index": "int32"},
            "ieee",
            {"offset_form": "top"},
        ),
        (
            "dynamic_quant",
            any_call("dynamic_quant"),
            {"y_dtype": "nf4", "global_scale": "float32"},
            "ieee",
            {"global_scale": "divide"},
        ),
        (
            "quantize",
            any_call("quantize"),
            {"y_dtype": "float6_e3m2fn", "scale": E8M0, "offset": "int4"},
            "ieee",
            {"float_ties": "away"},
        ),
    ],
)
def test_a_reproducer_fails_until_the_kernel_is_mended(op, make, only, right, wrong):
    faulty = make({"base": right} | wrong)
    result = quantfuzz.check(op, faulty, recipe=right, only=only | {"max_elements": 64}, seconds=0.1)
    assert result.findings
    for finding in result.findings:
        with pytest.raises(AssertionError):
            exec(finding.reproducer, {"kernel": faulty})
        exec(finding.reproducer, {"kernel": make(right)})
