import functools
import pickle
import textwrap

import ml_dtypes
import numpy as np
import pytest

import quantfuzz

# Few signatures and small tensors keep a whole check short.
NARROW = {
    "x": "float32",
    "scale": "float32",
    "y_dtype": "int8",
    "granularity": "tensor",
    "rank": 1,
    "max_elements": 70,
}


def correct(x, scale):
    return np.clip(np.rint(np.nan_to_num(x / scale.item(), posinf=127, neginf=-128)), -128, 127).astype(
        np.int8
    )


def truncating(x, scale):
    return correct(np.trunc(x / scale.item()), np.float32(1))


def modifying(x, scale):
    x /= scale.item()
    return correct(x, np.float32(1))


def check(kernel, **options):
    return quantfuzz.check("quantize", kernel, **{"recipe": "onnx", "only": NARROW, "seconds": 0.2} | options)


def keys(report):
    return [finding.key for finding in report.findings]


def test_a_correct_kernel_passes():
    report = check(correct, seconds=None)
    assert report.ok, report
    assert report.passed > 1000
    assert (report.failed, report.findings, report.errors) == (0, [], [])


@pytest.mark.parametrize("op", ["quantize", "ascend_quant", "group_quant", "per_token_quant", "antiquant"])
def test_every_dtype_and_refusal_crosses_both_ways(op):
    report = quantfuzz.check(
        op, functools.partial(quantfuzz.reference, op), validation="refuses", only={"max_elements": 100}
    )
    assert report.ok, report
    reach = report.data["operators"][0]["reach"]
    assert all([*reach["x"].values(), *reach["y_dtype"].values(), *reach["refusal"].values()])


def test_narrow_inputs_are_ml_dtypes_and_hifloat8_is_codes():
    seen = set()

    def kernel(**call):
        seen.add(call["x"].dtype)
        return quantfuzz.reference("antiquant", **call)

    assert quantfuzz.check("antiquant", kernel, only={"max_elements": 8}).ok
    assert seen == set(
        map(np.dtype, [np.int8, np.uint8, ml_dtypes.int4, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
    )


def test_only_takes_words_types_and_ranges():
    seen = set()

    def kernel(x, scale, offset=None, *, y_dtype, axis, **attrs):
        seen.add((x.dtype.name, x.ndim, scale.size == x.shape[axis], offset, y_dtype, attrs["sqrt_mode"]))
        return quantfuzz.reference("quantize", x=x, scale=scale, y_dtype=y_dtype, axis=axis, **attrs)

    only = {
        "x": np.float16,
        "rank": range(2, 4),
        "granularity": "channel",
        "offset": None,
        "y_dtype": "torch.uint8",
    }
    assert quantfuzz.check("quantize", kernel, only=only | {"sqrt_mode": False, "max_elements": 30}).ok
    assert seen == {("float16", rank, True, None, "uint8", False) for rank in (2, 3)}


def test_an_offset_without_a_default_is_passed_as_none():
    assert check(lambda x, scale, offset: correct(x, scale), only=NARROW | {"offset": None}).ok


def accepts_anything(x, scale):
    return correct(x, scale) if scale.size == 1 else x


@pytest.mark.parametrize(
    ("kernel", "options", "key"),
    [
        (truncating, {"seconds": None}, "quantize/rounding"),
        (modifying, {"seconds": None}, "quantize/input_modified"),
        (accepts_anything, {"validation": "refuses", "seconds": None}, "quantize/missing_trap"),
    ],
)
def test_the_reproducer_fails_until_the_kernel_is_mended(kernel, options, key):
    report = check(kernel, **options)
    (finding,) = (finding for finding in report.findings if finding.key == key)
    assert not report
    assert textwrap.indent(finding.reproducer, "    ") in report
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        exec(finding.reproducer, {kernel.__name__: kernel})
    mended = functools.partial(quantfuzz.reference, "quantize", recipe="onnx", y_dtype="int8")
    exec(finding.reproducer, {kernel.__name__: mended})


def test_a_reproducer_keeps_the_bits_of_a_narrow_nan():
    def kernel(**call):
        if np.any(call["x"].view(np.uint16) == 0xFFFF):
            raise ArithmeticError("that NaN")
        return quantfuzz.reference("ascend_quant", **call)

    (finding,) = quantfuzz.check("ascend_quant", kernel, only={"x": "bf16", "max_elements": 70}).findings
    with pytest.raises(ArithmeticError):
        exec(finding.reproducer, {"kernel": kernel})
    with pytest.raises(ArithmeticError):
        kernel(**finding.call)


def raising(error):
    def kernel(x, scale):
        raise error

    return kernel


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x, scale: correct(x, scale).astype(np.int32), "y has dtype int32, and must have dtype int8"),
        (lambda x, scale: correct(x, scale)[None], "and must have shape ("),
        (lambda x, scale: None, "y is NoneType, and must be an array"),
        (raising(ValueError("no")), "raised ValueError: no (test_check.py:"),
        (raising(KeyError("é" * 3000)), "raised KeyError: 'ééé"),
        (raising(SystemExit(3)), "raised SystemExit: 3"),
    ],
)
def test_a_wrong_result_or_an_exception_is_a_finding(kernel, message):
    report = check(kernel, seconds=0.01)
    assert keys(report) == ["quantize/error"]
    assert message in report


def test_per_token_quant_must_return_a_pair():
    assert "must be the pair (y, scale)" in quantfuzz.check("per_token_quant", lambda x: x, seconds=0.01)


def test_refusing_a_valid_call_is_a_false_trap():
    assert "quantize/false_trap" in keys(check(raising(RuntimeError("no")), validation="refuses"))


def test_a_run_that_skips_everything_is_no_pass():
    report = check(raising(quantfuzz.Unsupported()))
    assert (report.ok, report.passed) == (False, 0)
    assert report.skipped > 0
    assert "nothing was checked" in report


def test_known_findings_are_shown_and_pass():
    report = check(truncating, seconds=None, known=["quantize/rounding"])
    assert report.ok, report
    assert "KNOWN quantize/rounding" in report


def test_a_seed_gives_the_same_run_and_a_report_can_be_pickled():
    first, second = (
        check(raising(KeyError()), seconds=None, seed=7, only=NARROW | {"max_elements": 4}) for _ in range(2)
    )
    assert first == second
    assert keys(pickle.loads(pickle.dumps(first))) == keys(first)


def test_pytest_prints_the_whole_report():
    report = check(lambda x, scale: correct(x, scale) + 1)
    with pytest.raises(AssertionError) as failure:
        assert report.ok, report
    assert all(line.strip() in str(failure.value) for line in report.splitlines())


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"recipe": "caffe"}, ValueError, "neither a file nor one of"),
        ({"recipe": {"ties": "odd"}}, ValueError, "ties: is 'odd'"),
        ({"only": {"colour": "red"}}, ValueError, "unknown key"),
        ({"only": {"x": "float128"}}, ValueError, "float128"),
        ({"only": ["x"]}, TypeError, "only must be a dict"),
        ({"seconds": float("nan")}, ValueError, "seconds is nan"),
        ({"seed": -1}, ValueError, "seed is -1"),
        ({"validation": "reasons"}, ValueError, "'none' or 'refuses'"),
        ({"sizes": "huge"}, ValueError, "sizes is 'huge'"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        check(correct, **options)


def test_a_kernel_with_the_wrong_parameters_is_refused_at_once():
    with pytest.raises(TypeError, match="needs 'zero_point' and does not take 'scale'"):
        check(lambda x, zero_point: x)


def test_an_offset_that_would_never_arrive_is_an_error():
    with pytest.raises(ValueError, match="does not take 'offset'"):
        quantfuzz.check("quantize", lambda x, scale: x, only={"offset": "int8"})
    with pytest.raises(TypeError, match="call it 'offset'"):
        quantfuzz.check("quantize", lambda x, scale, zero_point=0: x)
