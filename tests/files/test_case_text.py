"""A hand-edited case file gives the same result as a clean one, or an error that names the cause."""

import json
from pathlib import Path

import pytest
from file_tools import passes, refusal, run

# The expected output depends on each zero's sign, infinity and NaN in x, so misreading one fails the case.
CLEAN = """{"format": 1, "op": "quantize", "note": "é 😀",
 "attrs": {"y_dtype": "float8_e5m2"},
 "inputs": {"x": {"dtype": "float16", "shape": [2, 3], "values": [-0.0, "inf", "-inf", "nan", 1.5, 2]},
            "scale": {"dtype": "float32", "shape": [3], "values": [1, 1, 2]}},
 "expect": {"y": {"dtype": "float8_e5m2", "shape": [2, 3], "hex": "807bfb003e3c"}}}
"""
VALUES = '[-0.0, "inf", "-inf", "nan", 1.5, 2]'


def changed(old, new):
    assert old in CLEAN
    Path("case.json").write_text(CLEAN.replace(old, new, 1), encoding="utf-8")
    return "case.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_encodings(encoding, mark):
    Path("case.json").write_bytes((mark + CLEAN.replace("\n", "\r\n")).encode(encoding))
    Path("recipe.json").write_bytes((mark + '{"base": "ascend"}\r\n').encode(encoding))
    passes("replay", "--recipe", "recipe.json", "case.json")


def test_utf16_keeps_surrogate_pairs_and_refuses_a_broken_one():
    text = '{"base": "\U0001f600"}'.encode("utf-16-le")
    Path("recipe.json").write_bytes(text)
    assert "\U0001f600" in refusal("check", "--recipe", "recipe.json")
    Path("recipe.json").write_bytes(text[:22] + text[24:])
    assert "begins as UTF-16 text, and has a code" in refusal("check", "--recipe", "recipe.json")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (VALUES, "[-0, Infinity, -Infinity, NaN, 1.5, 2.0]"),
        (VALUES, "[-0e0, 1e999, -1E+999, -nan, 15e-1, 2]"),
        (VALUES, '[-1e-999, "+Infinity", "-Inf", "NaN", "1.5", "0X4000"]'),
        (VALUES, f"[-0, 1{'0' * 400}, -inf, nan, 1.5, 2]"),
        (VALUES, '[[-0, "inf", "-inf"], ["nan", 1.5, 2]]'),
        ('[3], "values": [1, 1, 2]', '[3.0], "repeat": [1, 1, 2]'),
        ('"é 😀"', r'"NaN \\\" 1e999 [[[[ \\"'),
        ("807bfb003e3c", "80 7B FB 00 3E 3C"),
        ('"attrs": {', '"attrs": {"axis": -1.0, "sqrt_mode": 0, "round_mode": null, '),
        *[
            ('"float16"', f'"{spelling}"')
            for spelling in [
                *["fp16", "FP16", "half", "Float16", "torch.float16", "np.half", "<f2", "float16_t"],
                *["ACL_FLOAT16", "tensor(float16)", "<class 'numpy.float16'>", "bf16", "FP32"],
            ]
        ],
    ],
)
def test_other_spellings(old, new):
    passes("replay", changed(old, new))


@pytest.mark.parametrize("recipe", ["Ascend", '{"base": " ASCEND ", "ties": "Even"}'])
def test_recipes_in_any_case(recipe):
    passes("replay", changed("", ""), "--recipe", recipe)


def test_the_sample_notices_a_misread_zero():
    assert run("replay", changed("-0.0", "0"))[0] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 99', "format: is 99"),
        ('"attrs": {', '"attrs": {"axes": 1, ', "attrs.axes: unknown attribute"),
        ('"attrs": {', '"attrs": {"axis": 0, "axis": 1, ', 'attrs: "axis" is given twice'),
        ('"attrs": {', '"attrs": {"axis": NaN, ', "attrs.axis: nan is not an integer"),
        ('"float16"', '"fp8"', "inputs.x.dtype: dtype 'fp8' is ambiguous"),
        ('"float16"', '"float8_e4m3"', "float8_e4m3fn"),
        ('"float16"', '"int8"', "inputs.x.values[1]: 'inf' is not a value of int8"),
        (VALUES, "[[1, 2], [3, 4], [5, 6]]", "inputs.x.values: is nested as [3,2], and the shape is [2,3]"),
        (VALUES, "[[1, 2, 3], [4, 5]]", "inputs.x.values[1]: expected a row of 3"),
        (VALUES, "[[1, 2, 3], [4, 5, null]]", "inputs.x.values[1][2]: expected a number"),
        (VALUES, "[1, 2, 3]", "inputs.x.values: has 3 values, and shape [2,3] needs 6"),
        (VALUES, "[1, 2, 3, 4, 5, 6,]", "near inputs.x.values: parse error at line 3"),
        ("1.5", '"1,5"', "inputs.x.values[4]: '1,5' is not a value"),
        ("1.5", '"0x10000"', "not a bit pattern of float16"),
        ("807bfb003e3c", "807b", "expect.y.hex: has 2 bytes"),
        ('"}}}\n', "", "not valid JSON"),
        ('"}}}\n', '"}}}\0{', "NUL"),
        ('[2, 3], "values"', '[1000000, 1000000], "repeat"', "inputs.x.shape: has 1000000000000 elements"),
        ('[2, 3], "values"', '[4294967296, 4294967296], "repeat"', "inputs.x.shape: has too many elements"),
        ('[2, 3], "values"', '[100000, 100000], "values"', "has 6 values"),
        ("[2, 3]", str([1] * 17), "more than 16 dimensions"),
        pytest.param(VALUES, "[" * 10**6 + "]" * 10**6, "nested more than 64 deep", id="deep"),
        pytest.param(CLEAN, " \n", "is empty", id="empty"),
    ],
)
def test_bad_files_name_the_file_and_the_field(old, new, message):
    error = refusal("replay", changed(old, new))
    assert error.startswith("case.json: ")
    assert message in error


def test_a_file_past_the_size_limit_is_not_read():
    with open("sparse.json", "wb") as file:
        file.truncate(2**30 + 1)
    assert "limit" in refusal("replay", "sparse.json")


def test_a_case_past_2_to_the_31_elements_is_read():
    case = json.loads(CLEAN)
    case["inputs"]["x"] = {"dtype": "float16", "shape": [2**30, 3], "repeat": [1]}
    del case["expect"]
    Path("huge.json").write_text(json.dumps(case))
    status, report = run("replay", "huge.json", "--only", "max_elements=1")
    assert (status, report["skipped"], report["errors"]) == (
        2,
        1,
        ["nothing was checked: every case was skipped"],
    )
