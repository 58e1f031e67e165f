"""The oracle and the judge against a NumPy reading of the contract, under random recipes and the presets."""

import numpy as np
import pytest
from numpy_formats import differ, values
from numpy_operators import OPEN_CHOICES, Steps, compute
from numpy_presets import PRESETS
from random_calls import pick, random_call, random_recipe

import quantfuzz

OPERATORS = ["dynamic_quant", "quantize", "antiquant"]


def trials(op, seeds, unspecified=0):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        yield seed, rng, random_recipe(rng, unspecified), random_call(rng, op)


def verify(op, outputs, recipe, call):
    return quantfuzz.verify(op, tuple(outputs) if len(outputs) > 1 else outputs[0], recipe=recipe, **call)


def spoiled(array, where):
    """Each chosen element becomes a finite value that it is not."""
    zero, one = (np.full(array.shape, bits, f"u{array.itemsize}").view(array.dtype) for bits in (0, 1))
    return np.where(where, np.where(differ(array, one), one, zero), array)


def assert_reference_agrees(op, recipe, choices, call):
    """Gives the number of elements that were compared."""
    got = quantfuzz.reference(op, recipe=recipe, **call)
    wanted, masks = compute(op, choices, **call)
    for k, (a, b) in enumerate(zip(got if op == "dynamic_quant" else [got], wanted, strict=True)):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        wrong = differ(a, b, zeros_equal=k > 0) & ~masks[k]
        assert not wrong.any(), (recipe, call, k, values(a)[wrong], values(b)[wrong])
    return sum(np.count_nonzero(~mask) for mask in masks)


@pytest.mark.parametrize(("op", "count"), list(zip(OPERATORS, [1000, 500, 400], strict=True)))
def test_reference_gives_every_specified_bit(op, count):
    compared = sum(assert_reference_agrees(op, r, r, call) for _, _, r, call in trials(op, range(count)))
    assert compared > 30 * count


@pytest.mark.parametrize("op", OPERATORS)
def test_verify_passes_anything_outside_the_domain_and_fails_one_wrong_element_inside(op):
    excluded = 0
    for seed, rng, recipe, call in trials(op, range(2000, 2060)):
        outputs, masks = compute(op, recipe, **call)
        outputs = list(map(spoiled, outputs, masks))
        excluded += np.count_nonzero(masks[0])
        assert verify(op, outputs, recipe, call).failed == 0, seed

        k = rng.integers(len(outputs))
        if not masks[k].all():
            place = np.arange(masks[k].size).reshape(masks[k].shape) == rng.choice(np.flatnonzero(~masks[k]))
            outputs[k] = spoiled(outputs[k], place)
            assert verify(op, outputs, recipe, call).failed == 1, seed
    assert excluded > 20


@pytest.mark.parametrize(("x", "checked"), [(-129, False), (-128, True), (127, True), (128, False)])
def test_an_unspecified_integer_overflow_leaves_out_only_what_the_dtype_cannot_hold(x, checked):
    call = {"x": np.float32([x]), "scale": np.float32([1]), "y_dtype": "int8", "block": [0]}
    assert verify("quantize", [np.int8([3])], {"integer_overflow": "unspecified"}, call).failed == checked


@pytest.mark.parametrize("field", [field for field in OPEN_CHOICES if field != "integer_overflow"])
def test_an_unspecified_choice_accepts_each_of_its_values(field):
    for op in OPERATORS:
        for seed, rng, recipe, call in trials(op, range(3000, 3020)):
            outputs, _ = compute(op, recipe | {field: pick(rng, OPEN_CHOICES[field])}, **call)
            result = verify(op, outputs, recipe | {field: "unspecified"}, call)
            assert result.failed == 0, (seed, result)


@pytest.mark.parametrize("op", OPERATORS)
def test_unspecified_choices_leave_the_other_elements_exact(op):
    cases = trials(op, range(4000, 4060), unspecified=2)
    assert sum(assert_reference_agrees(op, r, r, call) for _, _, r, call in cases) > 1000


# `onnx` leaves so many choices open that NumPy would run each call 240 times. `ieee` has the rest.
@pytest.mark.parametrize("name", [name for name in PRESETS if name != "onnx"])
def test_a_preset_is_its_documented_choices(name):
    calls = [
        (op, call) for op in OPERATORS for *_, call in trials(op, range(20 if op == "dynamic_quant" else 5))
    ]
    assert sum(assert_reference_agrees(op, name, PRESETS[name], call) for op, call in calls) > 500


@pytest.mark.parametrize(("quotient", "steps"), [("one_ulp", 1), ("two_ulp", 2)])
def test_quotients_that_are_each_a_little_off_raise_no_alarm(quotient, steps, monkeypatch):
    rng, exact = np.random.default_rng(0), Steps.divide

    def divide(self, a, b):
        result = exact(self, a, b)
        if self.name != "float32" or np.ndim(result) == 0:
            return result
        bits = result.astype(np.float32).view(np.int32) + rng.integers(
            -steps, steps + 1, result.shape, np.int32
        )
        return np.where((np.abs(result) > 1e-35) & (np.abs(result) < 1e38), bits.view(np.float32), result)

    monkeypatch.setattr(Steps, "divide", divide)
    for seed, _, recipe, call in trials("dynamic_quant", range(5000, 5080)):
        outputs, _ = compute("dynamic_quant", recipe, **call)
        assert verify("dynamic_quant", outputs, recipe | {"quotient": quotient}, call).failed == 0, seed


@pytest.mark.parametrize("ties", ["even", "add_half"])
def test_nan_gives_an_offset_that_the_intermediate_format_cannot_hold(ties):
    recipe = {"ties": ties, "intermediate": "bfloat16", "integer_nan": "offset"}
    call = {"x": np.float32([np.nan]), "scale": np.float32([1]), "offset": np.int16([-14292]), "block": [0]}
    assert quantfuzz.reference("quantize", y_dtype="int16", recipe=recipe, **call) == [-14292]


@pytest.mark.parametrize(("quotient", "allowed"), [("exact", 0), ("one_ulp", 1), ("two_ulp", 2)])
def test_a_scale_may_be_as_many_steps_off_as_the_quotient_allows(quotient, allowed):
    call = {"x": np.float32([[3, 1.1, -0.4]]), "y_dtype": "int8", "block": [1, 0]}
    (y, scale), _ = compute("dynamic_quant", {"token_scale": "divide"}, **call)
    recipe = {"base": "ieee", "quotient": quotient}
    for steps in range(-3, 4):
        moved = (scale.view(np.int32) + steps).view(np.float32)
        assert verify("dynamic_quant", [y, moved], recipe, call).ok == (abs(steps) <= allowed)


@pytest.mark.parametrize("y_dtype", ["int8", "int4", "float8_e4m3fn", "float8_e5m2", "hifloat8"])
def test_whole_rows_under_ascend_equal_per_token_quant(y_dtype):
    x = (np.random.default_rng(1).standard_normal((2, 3, 10)) * [[1], [0], [1e-38]]).astype(np.float32)
    y, scale = quantfuzz.reference("dynamic_quant", x=x, y_dtype=y_dtype, block=[1, 1, 0])
    token_y, token_scale = quantfuzz.reference("per_token_quant", x=x, y_dtype=y_dtype, saturate=True)
    assert (y.tobytes(), scale.tobytes()) == (token_y.tobytes(), token_scale.tobytes())
