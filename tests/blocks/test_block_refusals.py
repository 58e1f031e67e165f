"""Bad block calls, layouts and filters get `invalid_argument` or status 2, with the cause."""

import json

import numpy as np
import pytest
from block_tools import passes, refusal, saved, tensor
from numpy_formats import E4M3, E8M0

import quantfuzz

X = tensor("float32", [4, 8])
G = tensor("float32", [1])
GRID = tensor("float32", [4, 2])
ENDS = tensor("int32", [2], values=[1, 4])
VALID = {
    "dynamic_quant": {"x": X, "y_dtype": "int8", "block": [1, 4]},
    "quantize": {"x": X, "scale": GRID, "y_dtype": "int8", "block": [1, 4]},
    "antiquant": {"x": tensor("int8", [4, 8]), "scale": GRID, "y_dtype": "float32", "block": [1, 4]},
}
# The operator, a word of the cause, and the changes to its valid call.
INVALID = [
    *((op, "block", {"block": block}) for op in VALID for block in ([1, -4], [4], [1, 1, 4])),
    *(
        (op, "global_scale", {"global_scale": g})
        for op in VALID
        for g in (tensor("float16", [1]), tensor("float32", [2]))
    ),
    ("dynamic_quant", "block", {"block": None}),
    ("dynamic_quant", "x", {"x": tensor("int8", [4, 8])}),
    ("dynamic_quant", "rank", {"x": tensor("float32", [1] * 9), "block": [1] * 9}),
    ("dynamic_quant", "rank", {"x": tensor("float32", []), "block": []}),
    ("dynamic_quant", "y_dtype", {"y_dtype": "int32"}),
    ("dynamic_quant", "y_dtype", {"y_dtype": E8M0}),
    ("dynamic_quant", "scale_dtype", {"scale_dtype": "float8_e5m2"}),
    *(("dynamic_quant", "e8m0", {"scale_dtype": E8M0, "y_dtype": y}) for y in ("int8", "hifloat8", "nf4")),
    ("dynamic_quant", "e8m0", {"scale_dtype": E8M0, "y_dtype": E4M3, "global_scale": G}),
    ("dynamic_quant", "symmetric", {"symmetric": False, "y_dtype": E4M3}),
    ("dynamic_quant", "symmetric", {"symmetric": False, "y_dtype": "nf4"}),
    ("dynamic_quant", "symmetric", {"symmetric": False, "scale_dtype": E4M3}),
    ("dynamic_quant", "symmetric", {"symmetric": False, "global_scale": G}),
    ("dynamic_quant", "smooth", {"smooth": tensor("float32", [2, 8])}),
    ("dynamic_quant", "smooth", {"smooth": tensor("float32", [7])}),
    ("dynamic_quant", "smooth", {"smooth": tensor("int8", [8])}),
    ("dynamic_quant", "smooth", {"smooth": tensor("float32", [8]), "group_index": ENDS}),
    ("dynamic_quant", "smooth", {"group_index": ENDS}),
    ("dynamic_quant", "smooth", {"smooth": tensor("float32", [3, 8]), "group_index": ENDS}),
    ("dynamic_quant", "block", {"x": tensor("float32", [0, 8]), "block": [1, -1]}),
    *(
        (op, cause, changes)
        for op in ("quantize", "antiquant")
        for cause, changes in [
            ("scale", {"scale": tensor("float32", [8])}),
            ("scale", {"scale": G}),
            ("scale", {"scale": tensor("float8_e5m2", [4, 2])}),
            ("offset", {"offset": tensor("float32", [4, 1])}),
            ("offset", {"offset": tensor(E4M3, [4, 2])}),
            ("axis", {"axis": 2}),
            ("block", {"block": None, "scale": G, "global_scale": G}),
            ("block", {"block": None, "scale": tensor(E8M0, [1])}),
        ]
    ),
    ("quantize", "global_scale", {"global_scale": G, "scale_op": "multiply"}),
    ("quantize", "global_scale", {"global_scale": G, "sqrt_mode": True}),
    ("quantize", "round", {"y_dtype": "uint4", "round_mode": "floor"}),
    ("antiquant", "group_size", {"group_size": 4}),
    ("antiquant", "device_asserts", {"device_asserts": True}),
    ("antiquant", "x", {"x": tensor("int32", [4, 8])}),
]


def case(op, changes, **more):
    call = {key: value for key, value in (VALID[op] | changes).items() if value is not None}
    inputs = {key: value for key, value in call.items() if isinstance(value, dict)}
    attrs = {key: value for key, value in call.items() if key not in inputs}
    return saved("case.json", {"format": 2, "op": op, "attrs": attrs, "inputs": inputs, **more})


@pytest.mark.parametrize("op", VALID)
def test_the_calls_that_the_others_spoil_are_valid(op):
    y = tensor(VALID[op]["y_dtype"], [4, 8], repeat=[127 if op == "dynamic_quant" else 1])
    scale = {"scale": tensor("float32", [4, 2], repeat=[1 / 127])} if op == "dynamic_quant" else {}
    passes("replay", case(op, {}, expect={"y": y} | scale))


@pytest.mark.parametrize(("op", "cause", "changes"), INVALID)
def test_an_invalid_call_is_refused_and_a_case_may_expect_that(op, cause, changes):
    assert cause in refusal("replay", case(op, changes)).replace("case.json", "")
    passes("replay", case(op, changes, expect={"trap": "invalid_argument"}))


@pytest.mark.parametrize(
    ("ends", "trap"),
    [
        ([], {"trap": "no_groups", "position": -1}),
        ([-1, 4], {"trap": "group_index_negative", "position": 0}),
        ([1, 5], {"trap": "group_index_exceeds_rows", "position": 1}),
        ([3, 2, 4], {"trap": "group_index_decreasing", "position": 1}),
        ([1, 2], {"trap": "group_index_last_mismatch", "position": 1}),
    ],
)
def test_group_index_counts_all_leading_rows_and_an_empty_x_comes_first(ends, trap):
    groups = {
        "smooth": tensor("float32", [len(ends), 8]),
        "group_index": tensor("int64", [len(ends)], values=ends),
    }
    groups["block"] = [1, 1, 4]
    passes("replay", case("dynamic_quant", groups | {"x": tensor("float32", [2, 2, 8])}, expect=trap))
    empty = {"y": tensor("int8", [2, 0, 8], values=[]), "scale": tensor("float32", [2, 0, 2], values=[])}
    passes("replay", case("dynamic_quant", groups | {"x": tensor("float32", [2, 0, 8])}, expect=empty))


@pytest.mark.parametrize("extent", [2**31, 2**32 + 1, 2**63 - 1])
def test_a_huge_extent_makes_one_tile(extent):
    x = tensor("float32", [2, 2], values=[127, 1, 2, 3])
    expect = {"y": x | {"dtype": "int8"}, "scale": tensor("float32", [1, 1])}
    passes("replay", case("dynamic_quant", {"x": x, "block": [extent, extent]}, expect=expect))


@pytest.mark.parametrize(
    "block", [4, "1x4x", [1, 4.5], [1, "a"], [1, None], [[1, 4]], [1, 2**64], [1, True], [1] * 99]
)
def test_a_malformed_block_in_a_case_file_is_refused(block):
    assert "block" in refusal("replay", case("dynamic_quant", {"block": block}))


@pytest.mark.parametrize("block", [[1, 4.5], [1, None], [1, 2**64], [], "x", [1, -4]])
def test_a_malformed_block_in_python_is_refused(block):
    with pytest.raises(ValueError, match="block"):
        quantfuzz.reference("dynamic_quant", x=np.ones((4, 8), np.float32), y_dtype="int8", block=block)


@pytest.mark.parametrize(
    ("only", "cause"),
    [
        ("block=1x", "block"),
        ("block=1x-4", "block"),
        ("block=1x99999999999999999999", "block"),
        ("ragged=maybe", "ragged"),
        ("layout=zigzag", "low_first"),
        ("layout=swizzled", "swizzled"),
        ("layout=awq,ggml", "layout"),
        ("scale_layout=awq", "awq"),
        ("scale_layout=padded", "RxC"),
        ("scale_layout=padded:0x4", "RxC"),
        ("scale_layout=transposed:4x99999999999", "RxC"),
        ("scale_layout=swizzled:4x4", "swizzled"),
        ("offset_layout=ggml", "ggml"),
        ("scale_dtype=int8", "scale_dtype"),
        ("layout=awq y_dtype=int8", "awq"),
        ("layout=ggml block=1x16", "ggml"),
        ("symmetric=false scale_dtype=e8m0", "symmetric"),
        ("block=1x32 rank=3", "block"),
    ],
)
def test_a_malformed_or_impossible_filter_is_refused(only, cause):
    assert cause in refusal("gen", "dumps", "--op", "dynamic_quant", "--only", only, "--count", 3)


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"exponent": "unspecified"}, "exponent"),
        ({"tiles": "unspecified"}, "tiles"),
        ({"peak_code": 127.5}, "peak_code"),
        ({"base": "torchao"}, "torchao-mx-floor"),
        ({"format": 3}, "format"),
    ],
)
def test_a_bad_recipe_is_refused(recipe, cause):
    assert cause in refusal("check", "--op", "mxfp4", "--seconds", 0.1, "--recipe", json.dumps(recipe))


@pytest.mark.parametrize(
    ("columns", "size", "cause"),
    [(64, 35, "35 bytes"), (64, 40, "40 bytes"), (64, 0, "0 bytes"), (48, 36, "32")],
)
def test_blocks_of_another_format_or_a_cut_file_are_refused(columns, size, cause):
    np.save("x.npy", np.ones((1, columns), np.float32))
    assert cause in refusal(
        "verify", "--op", "q4_0", "--x", "x.npy", "--y", saved("y.bin", np.zeros(size, np.uint8))
    )
