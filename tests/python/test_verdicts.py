"""What check reports for kernels with narrow filters, and for kernels with more than one bug."""

import numpy as np

import quantfuzz

PLAIN = {"x": "float32", "scale": "float32", "y_dtype": "int8"}
PER_TENSOR = PLAIN | {"granularity": "tensor", "max_elements": 300}


def codes(values):
    return np.clip(np.where(np.isnan(values), 0, values), -128, 127).astype(np.int8)


def keys(report):
    return {finding.kind for finding in report.findings}


def test_a_known_key_does_not_hide_one_that_was_folded_into_it():
    def converts_first(x, scale):
        values = np.rint(x * scale.item())
        return codes(np.where(np.abs(values) < 2.0**31, values, -128))

    def check(*known):
        only = PER_TENSOR | {"scale_op": "multiply"}
        return quantfuzz.check("quantize", converts_first, only=only, known=[f"quantize/{k}" for k in known])

    assert len(check().findings) == 1
    assert (check("nan").ok, check("saturation").ok, check("nan", "saturation").ok) == (False, False, True)


def test_a_wrong_offset_does_not_hide_an_overflow():
    def kernel(x, scale, offset):
        values = np.rint(x / scale.item()) - offset.item()
        return codes(np.where(values >= 2.0**31, -128, values))

    report = quantfuzz.check("quantize", kernel, recipe="onnx", only=PER_TENSOR | {"offset": "int8"})
    assert keys(report) >= {"value", "saturation"}


def test_ties_before_the_offset_are_reached_and_are_one_finding():
    def ties_away(x, scale, offset):
        values = (x / scale.item()).astype(np.float64)
        return codes(np.trunc(values + np.copysign(0.5, values)) + offset.item())

    report = quantfuzz.check("quantize", ties_away, recipe="onnx", only=PER_TENSOR | {"offset": "int8"})
    assert keys(report) == {"rounding"}
    assert "tie_down" not in report


def test_each_extent_around_a_fixed_axis_gets_long():
    extents = []

    def kernel(x, scale, axis):
        extents.append((x.shape[0], x.shape[1], x.shape[2] * x.shape[3]))
        raise quantfuzz.Unsupported

    quantfuzz.check("quantize", kernel, only=PLAIN | {"granularity": "channel", "rank": 4, "axis": 1})
    assert np.max(extents, axis=0).min() > 65536


def test_ordinary_tokens_have_small_scales_but_none_that_is_extreme():
    scales = []

    def kernel(x):
        scale = np.abs(x).max(-1, initial=0) * (np.float32(1) / np.float32(127))
        scales.extend(scale.flat)
        return codes(np.rint(x / scale[..., None])), scale

    only = {"x": "float32", "y_dtype": "int8", "data": "ordinary", "max_elements": 300}
    assert quantfuzz.check("per_token_quant", kernel, only=only).ok
    assert 2.0**-24 <= min(scales) < 2.0**-20
    assert 2.0**20 < max(scales) <= 2.0**24
