"""A program written against release 1's Python package."""

import json
from collections import defaultdict
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from release1_support import STORED, assert_has_keys

import quantfuzz

FLOATS = {"float32", "float16", "bfloat16"}
FLOAT8S = {"float8_e4m3fn", "float8_e5m2"}
ROUND_MODES = {"round", "floor", "ceil", "trunc"}
FLAG = {False, True}
# For each keyword: the dtypes of an array, the values of a word or flag, or `int`. hifloat8 comes as uint8.
KEYWORDS = {
    "group_quant": {
        "x": FLOATS,
        "scale": FLOATS,
        "offset": FLOATS,
        "group_index": {"int32", "int64"},
        "y_dtype": {"int8", "int4"},
    },
    "quantize": {
        "x": FLOATS,
        "scale": FLOATS,
        "offset": FLOATS | {"int8", "uint8", "int32"},
        "y_dtype": FLOAT8S | {"int8", "uint8", "int4", "int32", "hifloat8"},
        "axis": {int},
        "scale_op": {"divide", "multiply"},
        "sqrt_mode": FLAG,
        "round_mode": ROUND_MODES | {"hybrid"},
    },
    "ascend_quant": {
        "x": FLOATS,
        "scale": FLOATS,
        "offset": FLOATS,
        "y_dtype": {"int8", "int4"},
        "axis": {int},
        "sqrt_mode": FLAG,
        "round_mode": ROUND_MODES,
    },
    "per_token_quant": {"x": FLOATS, "y_dtype": FLOAT8S | {"int8", "int4", "hifloat8"}, "saturate": FLAG},
    "antiquant": {
        "x": FLOAT8S | {"int8", "int4", "uint8"},
        "scale": FLOATS,
        "offset": FLOATS,
        "y_dtype": FLOATS,
        "axis": {int},
        "group_size": {int},
        "device_asserts": FLAG,
    },
}
SCALE_RANKS = {
    "group_quant": {2},
    "quantize": {0, 1},
    "ascend_quant": {0, 1},
    "per_token_quant": set(),
    "antiquant": {0, 1, 2},
}
ONLY = {
    "x": np.float32,
    "scale": "float32",
    "offset": ["int8", None],
    "y_dtype": "int8",
    "granularity": "tensor",
    "rank": range(1, 3),
    "max_elements": 64,
}


class Witness:
    """A correct kernel that takes any keyword, and notes what it is given."""

    def __init__(self, op: str) -> None:
        self.op = op
        self.seen = defaultdict(set)
        self.signatures = set()
        self.scale_ranks = set()

    def __call__(self, x, **attrs):
        call = {"x": x, **attrs}
        self.signatures.add(frozenset(call) - {"offset"})
        for name, value in call.items():
            if isinstance(value, np.ndarray):
                self.seen[name].add(value.dtype)
            else:
                self.seen[name].add(int if type(value) is int else value)
        if "scale" in call:
            self.scale_ranks.add(call["scale"].ndim)
        return quantfuzz.reference(self.op, **call)

    @property
    def values(self) -> dict[str, set]:
        # Getting a dtype's name takes longer than a small kernel call, so it is done here and not in
        # __call__.
        return {
            name: {each.name if isinstance(each, np.dtype) else each for each in seen}
            for name, seen in self.seen.items()
        }

    def assert_keywords(self) -> None:
        assert self.signatures == {frozenset(KEYWORDS[self.op]) - {"offset"}}
        assert self.values.keys() == KEYWORDS[self.op].keys()


def onnx_kernel(x, scale, offset=None, *, y_dtype):
    codes = np.rint(x / scale.reshape(())) + (0 if offset is None else offset.item())
    return np.clip(codes, -128, 127).astype(y_dtype)


def symmetric_kernel(x, scale, offset=None, *, y_dtype):
    """The kernel for which identify saved stored/recipes/identified.json."""
    product = np.nan_to_num((x * (np.float32(1) / scale.reshape(()))).astype(np.float64))
    codes = np.copysign(np.floor(np.abs(product) + 0.5), product) + (0 if offset is None else offset.item())
    return np.clip(codes, -127, 127).astype(y_dtype)


@pytest.mark.parametrize("op", KEYWORDS)
def test_check_gives_exactly_the_old_keywords_and_dtypes(op: str) -> None:
    kernel = Witness(op)
    report = quantfuzz.check(op, kernel, sizes="small", only={"max_elements": 128})
    assert report.ok, report
    kernel.assert_keywords()
    assert kernel.values == KEYWORDS[op]
    assert kernel.scale_ranks == SCALE_RANKS[op]


def test_invalid_cases_have_only_the_old_dtypes() -> None:
    op = "antiquant"
    kernel = Witness(op)
    report = quantfuzz.check(op, kernel, validation="refuses", sizes="small", only="max_elements=128")
    assert report.ok, report
    kernel.assert_keywords()
    arrays = FLOATS | FLOAT8S | {"int8", "uint8", "int4", "int32", "int64"}
    assert KEYWORDS[op]["x"] < kernel.values["x"] | kernel.values["scale"] | kernel.values["offset"] <= arrays
    assert kernel.values["y_dtype"] == arrays | {"hifloat8"}


@pytest.mark.parametrize("op", KEYWORDS)
def test_identify_gives_only_the_old_keywords_and_dtypes(op: str) -> None:
    kernel = Witness(op)
    found = quantfuzz.identify(op, kernel)
    assert (found.ok, found.fit, found.name) == (True, "exact", "ascend"), found
    kernel.assert_keywords()
    assert all(values <= KEYWORDS[op][name] for name, values in kernel.values.items()), kernel.values


def test_identify_saves_a_recipe_that_check_takes(tmp_path: Path) -> None:
    path = tmp_path / "mine.json"
    found = quantfuzz.identify(
        "quantize", symmetric_kernel, only=ONLY, seed=1, save=path, isolate=False, timeout=30
    )
    assert isinstance(found, quantfuzz.Identification)
    assert (found.fit, found.name, found.nearest, found.equivalent) == ("exact", "custom", "torch", [])
    assert found.differences
    assert found.report.passed > 0
    assert json.loads(path.read_text())["ties"] == found.recipe["ties"] == "away"
    for recipe in [found.recipe, path, STORED / "recipes/identified.json"]:
        report = quantfuzz.check("quantize", symmetric_kernel, recipe=recipe, only=ONLY, sizes="small")
        assert report.ok, report


def test_a_report_and_its_finding() -> None:
    def kernel(x, scale, offset=None, *, y_dtype):
        if x.ndim == 2:
            raise quantfuzz.Unsupported
        return np.maximum(onnx_kernel(x, scale, offset, y_dtype=y_dtype), -127)

    options = {"recipe": {"base": "onnx"}, "only": ONLY, "seed": 2, "sizes": "small", "seconds": None}
    report = quantfuzz.check("quantize", kernel, **options, validation="none", isolate=True, timeout=60)
    assert isinstance(report, quantfuzz.Report)
    assert (report.ok, bool(report), report.errors) == (False, False, [])
    assert min(report.passed, report.failed, report.skipped) > 0
    assert_has_keys("python", report.data)

    (finding,) = report.findings
    assert isinstance(finding, quantfuzz.Finding)
    assert (finding.key, finding.kind, finding.known) == ("quantize/saturation", "saturation", False)
    assert finding.count == report.failed
    assert isinstance(finding.fits, list)
    assert finding.text in report
    assert {"x", "scale", "y_dtype"} <= finding.call.keys() <= {"x", "scale", "offset", "y_dtype"}
    assert kernel(**finding.call).tolist() == [-127]
    exec(finding.reproducer, {"kernel": onnx_kernel})
    with pytest.raises(AssertionError):
        exec(finding.reproducer, {"kernel": kernel})

    keys = [finding.key, *report.data["findings"][0].get("other_keys", [])]
    known = quantfuzz.check("quantize", kernel, **options, known=keys)
    assert known.ok, known
    assert known.findings[0].known


def test_reference_and_verify() -> None:
    call = {"x": np.float32([0.5, 300]), "scale": 1, "offset": 1, "y_dtype": "int8"}
    y = quantfuzz.reference("quantize", **call)
    assert (y.dtype, y.tolist()) == (np.int8, [2, 127])
    assert quantfuzz.verify("quantize", np.int8([1, 127]), recipe="onnx", **call).ok
    wrong = quantfuzz.verify("quantize", np.int8([1, 127]), **call)
    assert [(each.key, each.call) for each in wrong.findings] == [("quantize/rounding", {})]
    with pytest.raises(ValueError, match="invalid_argument"):
        quantfuzz.reference("quantize", **call, axis=1)

    call = {"x": np.float16([[7, -3.5]]), "y_dtype": "int4", "saturate": True}
    y, scale = quantfuzz.reference("per_token_quant", **call)
    assert (y.dtype, y.astype(int).tolist(), scale.tolist()) == (ml_dtypes.int4, [[7, -4]], [1])
    assert quantfuzz.verify("per_token_quant", (np.int8([[7, -4]]), np.float32([[1]])), **call).passed == 1


def test_the_package_keeps_its_names() -> None:
    names = {"Finding", "Identification", "Report", "Unsupported", "check", "identify", "reference", "verify"}
    assert names <= set(quantfuzz.__all__)
    assert tuple(map(int, quantfuzz.__version__.split(".")[:2])) >= (0, 1)
