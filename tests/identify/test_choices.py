"""Checks each recipe choice against an independent NumPy kernel, and that identify recovers the choice."""

import pytest
from numpy_recipes import KERNELS, ONLY, ONNX, TORCH

import quantfuzz

VARIANTS = [
    ("quantize", {"division": "reciprocal"}),  # PyTorch: x * (1 / scale) + offset, rounded to nearest even.
    ("quantize", {"division": "reciprocal", "fused": "yes"}),  # The same with an FMA.
    (
        "quantize",
        {"division": "reciprocal_float32", "intermediate": "float64", "offset_order": "after_rounding"},
    ),
    ("quantize", {"intermediate": "scale_dtype", "ties": "away"}),
    ("quantize", {"intermediate": "float16", "ties": "up"}),
    ("quantize", {"intermediate": "bfloat16", "ties": "toward_zero"}),
    ("quantize", {"integer_overflow": "symmetric", "integer_nan": "highest", "float8_overflow": "plain"}),
    ("quantize", {"integer_nan": "lowest", "float_nan": "nan", "division": "reciprocal", "flush": "all"}),
    ("quantize", {"integer_nan": "offset", "offset_order": "after_rounding", "flush": "none"}),
    ("quantize", {"float8_through": "float16"}),  # oneDNN's double rounding.
    ("quantize", {"float8_through": "bfloat16"}),
    ("antiquant", {"antiquant_intermediate": "float32", "antiquant_offset": "subtract"}),
    ("antiquant", {"antiquant_intermediate": "float64", "float16_overflow": "plain"}),
    ("antiquant", {"antiquant_intermediate": "scale_dtype", "float_nan": "nan"}),
    ("antiquant", {"antiquant_intermediate": "y_dtype", "flush": "all"}),
    ("per_token_quant", {"token_scale": "divide", "zero_row": "scale_one", "division": "reciprocal"}),
    ("per_token_quant", {"token_codes": "amax", "amax_floor": 1e-10, "amax_nan": "ignore"}),
    ("per_token_quant", {"zero_row": "codes_zero", "float_nan": "nan"}),
    ("per_token_quant", {"scale_floor": 1.1920929e-07}),
    ("per_token_quant", {"zero_row_scale": 0.1, "ties": "away"}),
]
PRESETS = {"ascend": {}, "onnx": ONNX, "torch": TORCH}


def choices_of(recipe):
    return {key: value for key, value in recipe.items() if key not in ("format", "name")}


@pytest.mark.parametrize(
    ("op", "choices"),
    VARIANTS,
    ids=lambda value: "-".join(map(str, value.values())) if isinstance(value, dict) else value,
)
def test_identify_recovers_exactly_the_choices_of_a_numpy_kernel(op, choices):
    """An exact fit means that the oracle agrees with NumPy on every element of about 600 targeted cases."""
    found = quantfuzz.identify(op, KERNELS[op](choices), only=ONLY[op])
    assert found.ok, found
    assert (found.fit, found.name) == ("exact", "custom")
    recovered = choices_of(found.recipe)
    assert {key: recovered.get(key) for key in choices} == choices, found
    # Any extra choice must come from the nearest preset, and be one that this operator never uses.
    extra = {key: value for key, value in recovered.items() if key not in choices}
    assert found.nearest != "ascend" or not extra, found


@pytest.mark.parametrize(
    ("op", "preset", "name", "equivalent"),
    [
        ("quantize", "ascend", "ascend", []),
        ("quantize", "onnx", "onnx", []),
        ("quantize", "torch", "torch", []),
        ("antiquant", "ascend", "ascend", ["ascend-device"]),
        ("antiquant", "torch", "onnx", ["torch"]),
        ("per_token_quant", "ascend", "ascend", []),
        ("per_token_quant", "torch", "torch", []),
    ],
)
def test_identify_names_a_preset_with_its_equivalents(op, preset, name, equivalent):
    found = quantfuzz.identify(op, KERNELS[op](PRESETS[preset]), only=ONLY[op])
    assert found.ok, found
    assert (found.name, found.recipe, found.equivalent) == (name, name, equivalent)
