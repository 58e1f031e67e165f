"""identify, and the recipes that check suggests, on kernels that are partly wrong."""

import json

import numpy as np
import pytest
from numpy_recipes import ONNX, TORCH, quantize_kernel, spread

import quantfuzz

BYTES = {"x": "float32", "scale": "float32", "y_dtype": ["int8", "uint8"], "max_elements": 600}
onnx_kernel = quantize_kernel(ONNX)


def recipe_sentences(report):
    return {fit for finding in report.findings for fit in finding.fits if fit.startswith("recipe ")}


def check(kernel, recipe, until=lambda report: report.findings, offsets=(None, "int32")):
    """Retries with longer time limits until the test has what it needs, so a busy machine cannot fail it."""
    only = BYTES | {"offset": offsets}
    for seconds in (0.1, 0.3, 1, 3, None):
        report = quantfuzz.check("quantize", kernel, recipe=recipe, only=only, seconds=seconds)
        if until(report):
            break
    return report


def wraps_huge_values(choices):
    correct = quantize_kernel(choices)

    def kernel(x, scale, offset=None, *, y_dtype, axis):
        y = correct(x, scale, offset, y_dtype=y_dtype, axis=axis)
        return np.where(x / spread(scale, x, axis) > 2.0**31, np.iinfo(y_dtype).min, y)

    return kernel


def test_a_fault_at_the_extremes_does_not_hide_the_recipe(tmp_path):
    found = quantfuzz.identify("quantize", wraps_huge_values(TORCH), only=BYTES, save=tmp_path / "r.json")
    assert (found.name, found.fit, found.ok) == ("torch", "ordinary", False)
    assert "quantize/saturation" in [finding.key for finding in found.report.findings]
    assert json.loads((tmp_path / "r.json").read_text())["division"] == "reciprocal"


def test_no_recipe_fits_a_kernel_that_truncates_one_dtype(tmp_path):
    def kernel(x, scale, offset=None, *, y_dtype, axis):
        if x.dtype == np.float16:
            x, scale = np.trunc(x / spread(scale, x, axis)), np.ones_like(scale)
        return onnx_kernel(x, scale, offset, y_dtype=y_dtype, axis=axis)

    found = quantfuzz.identify(
        "quantize", kernel, only=BYTES | {"x": ["float32", "float16"]}, save=tmp_path / "r.json"
    )
    assert (found.name, found.recipe, found.fit, found.nearest) == (None, None, "none", "onnx")
    assert "every ordinary case that it fails has x=float16" in found
    assert found.report.findings[0].call["x"].dtype == np.float16
    assert not (tmp_path / "r.json").exists()


def test_a_kernel_that_declares_nothing_and_skips_most_cases_is_identified():
    def kernel(x, scale, offset=None, *, y_dtype, axis, scale_op, sqrt_mode, round_mode):
        plain = (scale_op, sqrt_mode, round_mode, y_dtype) == ("divide", False, "round", "int8")
        if not plain or x.dtype != np.float32 or scale.dtype != np.float32 or scale.size == 1:
            raise quantfuzz.Unsupported
        return onnx_kernel(x, scale, offset, y_dtype=y_dtype, axis=axis)

    found = quantfuzz.identify("quantize", kernel)
    assert (found.name, found.ok) == ("onnx", True), found


def test_a_kernel_that_rejects_what_is_outside_its_domain_is_not_blamed():
    correct = quantize_kernel(TORCH)

    def kernel(x, scale, offset=None, *, y_dtype, axis):
        if not np.all(scale > 0):
            raise RuntimeError("scales must be positive")
        return correct(x, scale, offset, y_dtype=y_dtype, axis=axis)

    found = quantfuzz.identify("quantize", kernel, only=BYTES)
    assert (found.name, found.ok) == ("torch", True), found


def test_a_quotient_one_ulp_off_is_the_device_recipe():
    correct = quantize_kernel({})

    def kernel(x, scale, offset=None, *, y_dtype, axis):
        quotient = x / spread(scale, x, axis)
        stepped = np.where(quotient == 0, quotient, np.nextafter(quotient, np.float32(np.inf)))
        return correct(stepped, np.ones_like(scale), offset, y_dtype=y_dtype, axis=axis)

    found = quantfuzz.identify("quantize", kernel, only=BYTES | {"data": "ordinary"})
    assert (found.name, found.ok) == ("ascend-device", True), found


def test_a_kernel_that_takes_nothing_is_not_identified():
    def kernel(**call):
        raise quantfuzz.Unsupported

    found = quantfuzz.identify("group_quant", kernel)
    assert (found.name, found.ok) == (None, False)
    assert "nothing was identified" in found


def test_check_names_the_preset_that_explains_everything():
    (sentence,) = recipe_sentences(check(quantize_kernel(TORCH), recipe="onnx"))
    assert (
        sentence == "recipe torch explains every element that it specifies: "
        "the kernel multiplies by the reciprocal of the scale"
    )


def test_check_gives_a_recipe_that_can_be_pasted():
    kernel = quantize_kernel(ONNX | {"ties": "away"})
    (sentence,) = recipe_sentences(check(kernel, recipe="onnx"))
    assert sentence.endswith("explains every element: the kernel rounds ties away from zero")
    report = check(
        kernel,
        recipe=sentence[sentence.index("{") : sentence.index("}") + 1],
        until=lambda report: report.passed > 50,
    )
    assert report.ok, report


def only_the_tail_multiplies(x, scale, offset=None, *, y_dtype, axis):
    y = onnx_kernel(x, scale, offset, y_dtype=y_dtype, axis=axis)
    body = x.shape[-1] // 16 * 16
    y[..., body:] = quantize_kernel(TORCH)(x, scale, offset, y_dtype=y_dtype, axis=axis)[..., body:]
    return y


def another_recipe_and_a_rare_shape(x, scale, offset=None, *, y_dtype, axis):
    """Follows the torch recipe only at rank 2.

    Every case that identify probes with has rank 2, so only check's own cases can show that the recipe does
    not explain all failures.
    """
    y = quantize_kernel(TORCH)(x, scale, offset, y_dtype=y_dtype, axis=axis)
    return y if x.ndim == 2 else y ^ 1


@pytest.mark.parametrize(
    "kernel", [only_the_tail_multiplies, another_recipe_and_a_rare_shape, wraps_huge_values(TORCH)]
)
def test_check_names_no_recipe_that_explains_only_a_part(kernel):
    def reached_the_fault(report):
        """Whether the run reached the second bug. Until it has, naming a recipe is correct."""
        ranks = report.data["operators"][0]["reach"]["rank"]
        return report.findings and sum(ranks.values()) - ranks["2"] >= 4

    report = check(kernel, recipe="onnx", until=reached_the_fault)
    assert reached_the_fault(report)
    assert not [sentence for sentence in recipe_sentences(report) if "one ULP" not in sentence], report


def test_leaving_a_fault_unspecified_is_no_explanation():
    def kernel(x, scale, *, y_dtype, axis):
        y = quantize_kernel({"flush": "none"})(x, scale, y_dtype=y_dtype, axis=axis)
        return np.where(np.isnan(x), 77, y)

    report = check(kernel, recipe={"flush": "none"}, offsets=[None])
    assert [finding.key for finding in report.findings] == ["quantize/nan"]
    assert not recipe_sentences(report)


def test_verify_names_the_recipe_of_a_large_dump():
    x = np.tile(np.float32([0.25]), 100_000)
    x[77_777] = 0.5
    call = {"x": x, "scale": np.float32([1]), "offset": np.int8([1]), "y_dtype": "int8", "axis": 0}
    (sentence,) = recipe_sentences(quantfuzz.verify("quantize", onnx_kernel(**call), **call))
    assert sentence.startswith("recipe onnx explains")
    assert sentence.endswith("the kernel adds the offset after rounding")
