"""Faults that need a layer's shape or an unknown size, and what a finding says of their causes."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from block_tools import BIN, build, findings, passes

import quantfuzz

SOURCE = Path(__file__).parent / "faulty.c"
QUICK = ["--max-calls", 100]


def only_finding(*arguments):
    (finding,) = findings("check", "--kernel", *arguments).values()
    return finding


@pytest.mark.parametrize(
    "fault",
    [
        "rows * n >= 1 << 24 && row == 3000 && column < 64",
        "rows > 32 && n > 7000 && row == 32",
        "n == 11008 && rows > 16",
        "rows * n >= 1 << 22 && fabsf(x[i] / scale) > 1e9F",
        "i >= (int64_t)(float)(rows * n)",
        "rows * n >= 1 << 23 && i >= rows * n / 64 * 64 && fabsf(fmodf(x[i] / scale, 1)) == 0.5F",
        "rows > 200 && n > 512 && n % 128 == 0",
        "scale == 0x1p127F",
        "rows * n >= 1 << 20 && n % 16 == 0 && (uintptr_t)x % 16 == 0 && (uintptr_t)y % 16 != 0",
        "n == 12288",
    ],
)
def test_a_fault_of_layers_is_found(fault):
    assert findings("check", "--kernel", build(SOURCE, f"-DFAULT={fault}"), "--only", "data=finite")


def test_every_element_of_a_periodic_layer_is_counted():
    result = passes("check", "--kernel", build(SOURCE), "--only", "shape=4097x2880", "--max-calls", 10)
    counts = result["operators"][0]["elements"]
    assert counts["checked"] + counts["unspecified"] == 10 * 4097 * 2880


def test_a_named_tile_is_tried():
    library = build(SOURCE, "-DFAULT=n % 31488 == 1 && n > 1 && column == n - 1")
    passes("check", "--kernel", library, "--sizes", "small")
    finding = only_finding(library, "--sizes", "small", "--only", "work_tile=31488")
    assert finding["condition"].endswith("the row's length is 1 more than a multiple of 31,488")


@pytest.mark.parametrize(
    "fault",
    [
        "n > 31488 && n % 31488 == 1 && column == n - 1",
        "n % (local_bytes / 4) == 0 && column == n - 1",
        "rows > 20011 && rows % 20011 == 1 && row == rows - 1",
    ],
)
def test_the_fuzzer_learns_a_tile(fault):
    library = build(SOURCE, f"-DFAULT={fault}", "-fsanitize=fuzzer-no-link", "-fsanitize-coverage=trace-div")
    done = subprocess.run(
        [BIN / "quantfuzz-fuzz", "-seed=1", "-runs=300000"],
        env=os.environ | {"QUANTFUZZ_FUZZ_KERNEL": library},
        capture_output=True,
        text=True,
    )
    assert "FAIL quantize/" in done.stderr, done.stderr[-2000:]


@pytest.mark.parametrize(
    ("fault", "condition"),
    [
        ("column >= 8192", "fails when the row is longer than 8,192"),
        ("column >= n / 16 * 16", "fails only in the last n mod 16 columns"),
        ("i >= rows * n / 8 * 8", "fails only in the last n mod 8 elements of x"),
        ("row >= 300", "fails when x has more than 300 rows"),
        ("n % 64 == 0", "fails when the row's length is a multiple of 64"),
        (
            "n > 4096 && column >= n / 4096 * 4096",
            "fails only in the last n mod 4096 columns, when n is more than 4,096",
        ),
        ("i >= 5000", "fails when x has more than 5,000 elements"),
        ("x[i] / scale > 100", None),
    ],
)
def test_a_fault_of_shape_states_its_condition(fault, condition):
    found = findings("check", "--kernel", build(SOURCE, f"-DFAULT={fault}"), *QUICK)
    assert {each.get("condition") for each in found.values()} == {condition}
    assert condition is None or len(found) == 1


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("clamped(nearbyintf(x[i] / scale)) + zero_point", "a clamp before the zero point is added"),
        ("fminf(nearbyintf(x[i] / scale) + zero_point, 120)", "a clamp at 120"),
        ("nearbyintf(x[i] / fmaxf(scale, 1e-5F)) + zero_point", "a floor of 1e-05 on the scale"),
        ("nearbyintf((float)(_Float16)x[i] / scale) + zero_point", "x rounded to float16"),
    ],
)
def test_one_fault_is_one_finding_with_its_cause(code, cause):
    assert (
        only_finding(build(SOURCE, f"-DCODE={code}"), *QUICK, "--only", "data=ordinary")["fits"][0] == cause
    )


@pytest.mark.parametrize(
    ("fault", "trait"),
    [
        ("isinf(x[i])", "x is infinite"),
        ("x[i] / scale == 3", "the value to be cast is 3"),
        ("fabsf(scale) < 0x1p-126F", "scale is subnormal"),
        ("i % 2 == 1", None),
    ],
)
def test_a_finding_says_what_its_failures_share(fault, trait):
    library = build(SOURCE, f"-DFAULT={fault}")
    found = findings("check", "--kernel", library, "--sizes", "small", "--only", "offset=none")
    commonest = max(found.values(), key=lambda each: each["count"])
    assert commonest.get("seen_only") == trait
    assert (f"seen only where {trait}" in commonest["lines"]) == (trait is not None)


def test_two_faults_stay_two_findings():
    library = build(SOURCE, "-DFAULT=isinf(x[i])", "-DCODE=roundf(x[i] / scale) + zero_point")
    assert set(findings("check", "--kernel", library, *QUICK)) == {"quantize/rounding", "quantize/saturation"}


def test_a_wrong_tie_is_not_put_down_to_the_division():
    library = build(SOURCE, "-DCODE=(x[i] / scale == 2.5F ? 3 : nearbyintf(x[i] / scale)) + zero_point")
    assert only_finding(library, "--sizes", "small")["fits"] == []


@pytest.mark.parametrize(
    ("maximum", "cause"),
    [
        (lambda x: np.maximum(x, 0).max(-1), "a maximum of the values, not of their sizes"),
        (lambda x: np.abs(x[..., :64]).max(-1), "a maximum over only part of the elements"),
        (lambda x: np.full(x.shape[:-1], np.abs(x).max(initial=0)), "a maximum over the whole tensor"),
        (lambda x: np.maximum(np.abs(x).max(-1), np.float32(1)), "floor"),
    ],
)
def test_a_wrong_maximum_is_named(maximum, cause):
    def kernel(x):
        scale = (maximum(x) / np.float32(127)).astype(np.float32)
        with np.errstate(all="ignore"):
            return np.clip(np.nan_to_num(np.rint(x / scale[..., None])), -128, 127).astype(np.int8), scale

    only = "x=float32 y_dtype=int8 data=ordinary"
    finding = quantfuzz.check("per_token_quant", kernel, recipe="onnx", only=only, max_calls=60).findings[0]
    assert finding.kind == "scale"
    assert cause in finding.fits[0]
