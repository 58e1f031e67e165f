"""The bounds admit every right kernel, and little else."""

import ml_dtypes
import numpy as np
import pytest
from fused_kernels import F32, ROWS, SUMS, normalized, quantize_rows, rms_norm, silu_mul

import quantfuzz


def check(op, kernel, recipe="ieee", **only):
    return quantfuzz.check(op, kernel, recipe=recipe, only=ROWS | only, max_calls=120, sizes="small")


@pytest.mark.parametrize("order", SUMS)
def test_any_order_of_the_sum_passes(order):
    def kernel(x, weight, epsilon, residual=None):
        return quantize_rows(normalized(x, weight, epsilon, residual, SUMS[order]))

    report = check("rms_norm_quant", kernel)
    assert report.ok, report
    assert "elements had more than one allowed code" in report


def test_a_float64_bound_refuses_a_float32_sum_of_a_long_row():
    recipe = {"base": "ieee", "sum_order": "float64"}

    def summing(order):
        return lambda x, weight, epsilon: quantize_rows(normalized(x, weight, epsilon, None, SUMS[order]))

    assert check("rms_norm_quant", summing("float64"), recipe).ok
    assert not check("rms_norm_quant", summing("forwards"), recipe).ok


def test_the_worst_order_of_a_sum_is_admitted():
    # Each small square is lost when it is added to the first.
    x = np.full((1, 4096), 2.0**-12 * 0.999, F32)
    x[0, 0] = 1
    call = {"x": x, "weight": np.ones(4096, F32), "epsilon": 0.0}
    outputs = quantize_rows(normalized(**call, total=SUMS["forwards"]))
    assert outputs[1] != quantfuzz.reference("rms_norm_quant", recipe="ieee", **call, **ROWS)[1]
    assert quantfuzz.verify("rms_norm_quant", outputs, recipe="ieee", **call, **ROWS).ok
    assert not quantfuzz.verify(
        "rms_norm_quant", (outputs[0], outputs[1] * F32(1.0001)), recipe="ieee", **call, **ROWS
    ).ok


@pytest.mark.parametrize("toward", [0, np.inf])
def test_an_rsqrt_two_ulps_off_passes_and_one_far_off_fails(toward):
    def off_by(ulps):
        def kernel(x, weight, epsilon):
            h = x.astype(F32)
            root = (1 / np.sqrt(((h * h).mean(1, keepdims=True) + F32(epsilon)).astype(np.float64))).astype(
                F32
            )
            for _ in range(ulps):
                root = np.where(root > 0, np.nextafter(root, F32(toward)), root)
            return quantize_rows(h * root * weight.astype(F32))

        return kernel

    assert check("rms_norm_quant", off_by(2)).ok
    assert not check("rms_norm_quant", off_by(12)).ok


@pytest.mark.parametrize("form", ["quotient", "product"])
def test_both_forms_of_silu_pass(form):
    def product(x):
        gate, up = np.split(x.astype(F32), 2, axis=1)
        return quantize_rows(gate * (1 / (1 + np.exp(-gate))) * up)

    report = check("silu_mul_quant", silu_mul if form == "quotient" else product)
    assert report.ok, report


def test_an_exp_through_exp2_needs_the_fast_bound():
    def kernel(x):
        gate, up = np.split(x.astype(F32), 2, axis=1)
        power = np.exp2((-gate * F32(np.log2(np.e))).astype(np.float64)).astype(F32)
        return quantize_rows(gate / (1 + power) * up)

    assert not check("silu_mul_quant", kernel).ok
    assert check("silu_mul_quant", kernel, {"base": "ieee", "exp": "fast"}).ok


@pytest.mark.parametrize(
    ("op", "rounding"),
    [
        ("rms_norm_quant", np.trunc),
        ("silu_mul_quant", np.trunc),
        ("silu_mul_quant", lambda v: np.floor(v + F32(0.5))),
    ],
)
def test_the_cast_stays_exact(op, rounding):
    def norm(x, weight, epsilon):
        return quantize_rows(normalized(x, weight, epsilon), rounding)

    def gated(x):
        gate, up = np.split(x.astype(F32), 2, axis=1)
        return quantize_rows(gate / (1 + np.exp(-gate)) * up, rounding)

    assert "rounding" in [each.kind for each in check(op, norm if op == "rms_norm_quant" else gated).findings]


def test_rounding_each_step_is_a_choice_that_identify_names():
    def kernel(x, weight, epsilon):
        return quantize_rows(normalized(x, weight, epsilon, steps=ml_dtypes.bfloat16))

    assert not check("rms_norm_quant", kernel, x="bfloat16").ok
    found = quantfuzz.identify("rms_norm_quant", kernel, only=ROWS | {"x": "bfloat16"})
    assert found.ok, found
    assert found.recipe["producer"] == "round_steps"
    assert check("rms_norm_quant", kernel, found.recipe, x="bfloat16").ok


def test_the_reference_is_the_written_formula():
    call = {
        "x": F32([[3, -4], [0, 1e-3]]),
        "weight": F32([1, 2]),
        "residual": F32([[0, 0], [1e-3, 0]]),
        "epsilon": 1e-6,
    }
    y, scale = quantfuzz.reference("rms_norm_quant", recipe="ieee", **call, **ROWS)
    assert y.tolist() == [[48, -127], [64, 127]]
    np.testing.assert_allclose(scale[:, 0], [8 / 12.5**0.5 / 127, 2**0.5 / 127], rtol=1e-6)
    assert quantfuzz.verify("rms_norm_quant", rms_norm(**call), recipe="ieee", **call, **ROWS).ok

    y, scale = quantfuzz.reference("silu_mul_quant", recipe="ieee", x=F32([[32, 0, 1, 2, 5, -8]]), **ROWS)
    assert y.tolist() == [[127, 0, -12]]
    assert scale == F32(64) / F32(127)


def test_a_wrong_scale_is_shown_with_its_range():
    def kernel(x, weight, epsilon):
        return rms_norm(x, weight, 2 * epsilon)

    finding = check("rms_norm_quant", kernel).findings[0]
    assert finding.kind == "scale"
    assert ") to " in finding.text
    with pytest.raises(AssertionError):
        exec(finding.reproducer, {"kernel": kernel})
    exec(finding.reproducer, {"kernel": rms_norm})


@pytest.mark.parametrize(
    ("op", "call", "complaint"),
    [
        ("silu_mul_quant", {"x": F32([[1, 2, 3]])}, "two equal halves"),
        ("silu_mul_quant", {"x": F32([[1, 2]]), "up": F32([[1]])}, "has no 'up'"),
        ("rms_norm_quant", {"x": F32([[1, 2]]), "weight": F32([1, 2, 3])}, "weight has shape"),
        ("rms_norm_quant", {"x": F32([[1]]), "weight": F32([1]), "epsilon": -1}, "epsilon must be finite"),
        ("rms_norm_quant", {"x": F32([[1]]), "weight": F32([1]), "epsilon": "small"}, "must be a number"),
        ("rms_norm_quant", {"x": F32([[1]]), "weight": np.float16([1])}, "weight must have x's dtype"),
        ("rms_norm_quant", {"x": F32([[]]), "weight": F32([])}, "last dimension must not be 0"),
    ],
)
def test_an_invalid_call_is_named(op, call, complaint):
    with pytest.raises(ValueError, match=complaint):
        quantfuzz.reference(op, **call, **ROWS)
