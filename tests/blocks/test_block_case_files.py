"""Case files in format 2."""

import pytest
from block_tools import command, findings, passes, refusal, saved, tensor
from numpy_formats import E8M0, NF4


def widening(x, y, version=2):
    inputs = {"x": x, "scale": tensor("float32", [1])}
    expect = {"y": tensor("float32", [len(y)], values=y)}
    attrs = {"y_dtype": "float32", "block": [0]}
    return saved(
        "case.json",
        {"format": version, "op": "antiquant", "attrs": attrs, "inputs": inputs, "expect": expect},
    )


@pytest.mark.parametrize(
    ("dtype", "text", "numbers"),
    [
        ("int2", "03 02 01", [-1, -2, 1]),
        ("uint2", "03 00", [3, 0]),
        ("int4", "e1 c3", [1, -2, 3, -4]),
        ("uint4", "0f 01 08", [15, 1, 8]),
        ("int16", "0080 ff7f", [-32768, 32767]),
        ("uint16", "ffff", [65535]),
        ("float4_e2m1fn", "07 08 09", [6, -0.0, -0.5]),
        ("float6_e2m3fn", "1f 21", [7.5, -0.125]),
        ("float6_e3m2fn", "1f 21", [28, -0.0625]),
        ("float8_e4m3fnuz", "7f 80 81", [240, "nan", -(2**-10)]),
        ("float8_e5m2fnuz", "7f 80 fc", [57344, "nan", -32768]),
        ("nf4", "00 07 09", [-1, 0, NF4[9]]),
    ],
)
def test_hex_and_values_give_the_same_elements(dtype, text, numbers):
    passes("replay", widening(tensor(dtype, [len(numbers)], hex=text), numbers))
    if dtype != "nf4":
        passes("replay", widening(tensor(dtype, [len(numbers)], values=numbers), numbers))


@pytest.mark.parametrize(
    ("dtype", "content", "cause"),
    [
        ("int2", {"hex": "ff 00 00"}, "hex"),
        ("float4_e2m1fn", {"hex": "10 00 00"}, "hex"),
        ("uint4", {"hex": "21 03"}, "hex"),
        ("int4", {"hex": "21 03"}, "values"),
        ("uint2", {"values": [4, 0, 0]}, "0 to 3"),
        ("float4_e2m1fn", {"values": ["nan", 0, 0]}, "values"),
        ("uint4", {"values": [1, 2, 3], "layout": "awq"}, "layout"),
        ("uint4", {"hex": "21 03", "layout": "row_words"}, "row_words"),
        ("uint4", {"hex": "21 03", "layout": "zigzag"}, "zigzag"),
        ("int8", {"hex": "01 02 03", "layout": "high_first"}, "high_first"),
    ],
)
def test_bytes_or_values_that_the_dtype_cannot_hold_are_refused(dtype, content, cause):
    assert cause in refusal("replay", widening(tensor(dtype, [3], **content), [0, 0, 0]))


OLD = {
    "format": 1,
    "op": "quantize",
    "attrs": {"y_dtype": "int8"},
    "inputs": {"x": tensor("float32", [2]), "scale": tensor("float32", [1])},
}


@pytest.mark.parametrize(
    "change",
    [
        {
            "op": "dynamic_quant",
            "attrs": {"y_dtype": "int8", "block": [0]},
            "inputs": {"x": tensor("float32", [2])},
        },
        {"attrs": {"y_dtype": "int8", "block": [0]}},
        {"attrs": {"y_dtype": "uint4"}},
        {"inputs": OLD["inputs"] | {"offset": tensor("int16", [1])}},
    ],
    ids=["operator", "attribute", "y_dtype", "input dtype"],
)
def test_format_1_refuses_a_new_name_and_says_that_it_needs_format_2(change):
    assert command("corpus", "merge", saved("case.json", OLD | change | {"format": 2})).returncode == 0
    message = refusal("replay", saved("case.json", OLD | change))
    assert "format" in message
    assert "2" in message


def test_a_later_format_is_refused():
    assert "format" in refusal("replay", saved("case.json", OLD | {"format": 3}))


ASYMMETRIC = {
    "format": 2,
    "op": "dynamic_quant",
    "recipe": "ieee",
    "attrs": {"y_dtype": "uint2", "block": [0], "symmetric": False},
    "inputs": {"x": tensor("float32", [5], values=[-2, 0, 4, 2, 2])},
}
RIGHT = {
    "y": tensor("uint2", [5], values=[0, 1, 3, 2, 2]),
    "scale": tensor("float32", [1], values=[2]),
    "offset": tensor("float32", [1], values=[1]),
}


@pytest.mark.parametrize("name", RIGHT)
def test_each_output_is_judged_and_the_saved_finding_fails_in_the_same_way(name):
    passes("verify", saved("case.json", ASYMMETRIC | {"outputs": RIGHT}))
    wrong = RIGHT | {name: RIGHT[name] | {"values": [0, 2, 3, 2, 2] if name == "y" else [3]}}
    found = findings("verify", saved("case.json", ASYMMETRIC | {"outputs": wrong}))
    assert findings("verify", "findings", "--findings", "again").keys() == found.keys()
    assert findings("replay", saved("case.json", ASYMMETRIC | {"expect": wrong}))


@pytest.mark.parametrize("name", RIGHT)
def test_a_missing_output_is_no_pass(name):
    outputs = {key: value for key, value in RIGHT.items() if key != name}
    assert name in refusal("verify", saved("case.json", ASYMMETRIC | {"outputs": outputs}))


@pytest.mark.parametrize("value", [0, -1])
def test_e8m0_has_no_zero_and_no_sign(value):
    case = OLD | {"format": 2, "attrs": {"y_dtype": "int8", "block": [0]}}
    case["inputs"] = OLD["inputs"] | {"scale": tensor(E8M0, [1], values=[value])}
    assert "scale" in refusal("replay", saved("case.json", case))
