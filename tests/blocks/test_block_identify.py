"""`identify` on block kernels."""

import numpy as np
import pytest

import quantfuzz

ROWS = {"x": "float32", "y_dtype": "int8", "rank": 2, "max_elements": 256}


@pytest.mark.parametrize(
    ("name", "preset", "words"),
    [
        ("mxfp4", "torchao-mx-rceil", ["torchao", "0.18.0", "rceil"]),
        ("q4_0", "ggml-q4_0", ["ggml", "0.12.0"]),
    ],
)
def test_it_names_the_library_and_its_version(name, preset, words):
    found = quantfuzz.identify(
        name, lambda x: quantfuzz.reference(name, x=x, recipe=preset), only={"x": "float32"}
    )
    assert found.ok, found
    assert preset in [found.name, *found.equivalent]
    assert all(word in found for word in words), found


def test_it_finds_new_choices_that_no_preset_has_and_saves_them():
    recipe = {"base": "ocp-mx", "exponent": "ratio_nearest", "float_ties": "away", "negative_zero": "never"}

    def kernel(x):
        return quantfuzz.reference("mxfp8", x=x, recipe=recipe)

    found = quantfuzz.identify("mxfp8", kernel, only={"x": "float32"}, save="mine.json")
    assert (found.name, found.fit) == ("custom", "exact"), found
    assert quantfuzz.check(
        "mxfp8", kernel, recipe="mine.json", only={"max_elements": 256}, seed=9, seconds=0.1
    ).ok


def per_token(divisor, narrow=lambda scale: scale):
    def kernel(x):
        scale = narrow(np.abs(x).max(-1, keepdims=True) / np.float32(divisor)).astype(np.float32)
        return np.clip(np.rint(np.nan_to_num(x / scale)), -128, 127).astype(np.int8), scale

    return kernel


@pytest.mark.parametrize(
    ("kernel", "word"),
    [(per_token(127.5), "127.5"), (per_token(127, lambda scale: scale.astype("bfloat16")), "bfloat16")],
)
def test_it_says_when_a_per_token_kernel_fits_only_dynamic_quant(kernel, word):
    found = quantfuzz.identify("per_token_quant", kernel, only=ROWS | {"saturate": True})
    assert found.fit == "none"
    assert "dynamic_quant" in found, found
    assert word in found, found


@pytest.mark.parametrize(
    ("op", "only"),
    [("per_token_quant", {"saturate": True}), ("dynamic_quant", {"block": [1, 0], "min_elements": 1})],
)
def test_with_no_fit_the_witness_is_ordinary_data(op, only):
    found = quantfuzz.identify(op, per_token(100), only=ROWS | only)
    assert (found.fit, found.name) == ("none", None)
    assert "fits only" not in found
    peaks = np.abs(found.report.findings[0].call["x"]).max(-1)
    assert ((peaks > 2.0**-24) & (peaks < 2.0**32)).all(), found
