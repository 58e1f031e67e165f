"""Each layout against NumPy packers: from Python, from a plug-in, and in dumps."""

import json
from pathlib import Path

import numpy as np
import pytest
from block_tools import build, findings, passes, refusal, report, saved, tensor
from numpy_formats import E4M3, E8M0
from numpy_layouts import packed_codes, packed_grid
from numpy_operators import compute

import quantfuzz

CODE_LAYOUTS = [
    *(("dense", dtype) for dtype in ["int2", "uint4", "float6_e3m2fn"]),
    *(("low_first", dtype) for dtype in ["int2", "uint2", "int4", "uint4", "float4_e2m1fn"]),
    *(("high_first", dtype) for dtype in ["int4", "nf4"]),
    *(
        (layout, dtype)
        for layout in ["row_words", "column_words"]
        for dtype in ["int2", "int4", "uint4", "int8"]
    ),
    ("awq", "uint4"),
    ("gptq_zeros", "uint4"),
]
GRID_LAYOUTS = [
    ("swizzled", E8M0),
    ("swizzled", E4M3),
    ("padded:4x8", "float16"),
    ("transposed", "float32"),
    ("transposed:4x1", "float32"),
    ("transposed:3x5", "bfloat16"),
]
RECIPE = {"offset_form": "zero_point", "antiquant_offset": "subtract"}
PLAIN = "x=float32 global_scale=none smooth=none symmetric=true max_elements=24"


def example(shape, y_dtype, block=(1, 4), **attrs):
    x = np.random.default_rng(7).standard_normal(shape) * 2.0 ** (np.arange(shape[0])[:, None] % 11)
    call = {"x": x.astype(np.float32), "y_dtype": y_dtype, "block": list(block), **attrs}
    return call, compute("dynamic_quant", RECIPE, **call)[0]


def loose(call, y, scale, *flags):
    """The arguments of `verify` for raw files."""
    np.save("x.npy", call["x"])
    return [
        "verify", "--op", "dynamic_quant", "--recipe", json.dumps(RECIPE), "--x", "x.npy",
        "--block", "x".join(map(str, call["block"])), "--y", saved("y.bin", y), "--y-dtype", call["y_dtype"],
        "--scale", saved("scale.bin", scale), "--scale-dtype", scale.dtype.name, *flags,
    ]  # fmt: skip


def with_last_bit_flipped(array):
    flipped = array.copy()
    flipped.reshape(-1).view(np.uint8)[-1] ^= 0x80
    return flipped


@pytest.mark.parametrize(("layout", "dtype"), CODE_LAYOUTS)
@pytest.mark.parametrize("shape", [(16, 32), (5, 19)])
def test_packed_codes_are_read_as_an_output_and_as_an_input(layout, dtype, shape):
    call, (y, scale) = example(shape, dtype)
    stored = packed_codes(layout, y, dtype)
    passes(*loose(call, stored, scale, "--layout", layout))

    back = {"scale": scale, "y_dtype": "float32", "block": call["block"]}
    (wide,), _ = compute("antiquant", {}, x=y, x_dtype=dtype, **back)
    inputs = {
        "x": tensor(dtype, shape, layout=layout, hex=stored.tobytes().hex()),
        "scale": tensor("float32", scale.shape, file="scale.bin"),
    }
    attrs = {"y_dtype": "float32", "block": call["block"]}
    outputs = {"y": {"file": saved("wide.bin", wide)}}
    case = {"format": 2, "op": "antiquant", "attrs": attrs, "inputs": inputs, "outputs": outputs}
    passes("verify", saved("case.json", case))


@pytest.mark.parametrize(("layout", "dtype"), [each for each in CODE_LAYOUTS if each[0] != "dense"])
def test_a_spare_bit_in_a_dump_is_a_finding(layout, dtype):
    call, (y, scale) = example((5, 19), dtype)
    stored = packed_codes(layout, y, dtype)
    stored.reshape(-1).view(np.uint8)[-1] |= 0x01 if layout == "high_first" else 0x80
    assert list(findings(*loose(call, stored, scale, "--layout", layout))) == ["dynamic_quant/padding"]


@pytest.mark.parametrize(("layout", "dtype"), GRID_LAYOUTS)
def test_a_grid_is_read_whatever_its_padding_holds_but_swizzled_slots_must_be_zero(layout, dtype):
    call, (y, scale) = example((131, 19), E4M3, scale_dtype=dtype)
    passes(*loose(call, y, packed_grid(layout, scale), "--scale-layout", layout))
    dirty = loose(call, y, packed_grid(layout, scale, fill=0x55), "--scale-layout", layout)
    if layout == "swizzled":
        assert list(findings(*dirty)) == ["dynamic_quant/padding"]
    else:
        passes(*dirty)


@pytest.mark.parametrize("layout", ["row_words", "column_words", "awq", "gptq_zeros", "low_first"])
def test_the_packed_zero_points_of_a_checkpoint_are_read(layout):
    _, (y, scale, offset) = example((16, 24), "uint4", block=(4, 1), symmetric=False)
    zeros = offset.astype(np.int8).astype(y.dtype)
    (wide,), _ = compute(
        "antiquant", RECIPE, x=y, x_dtype="uint4", scale=scale, offset=zeros, y_dtype="float32", block=[4, 1]
    )
    np.save("scale.npy", scale)
    np.save("y.npy", wide)
    np.save("x.npy", packed_codes("column_words", y, "uint4"))
    np.save("zeros.npy", packed_codes(layout, zeros, "uint4"))
    flags = [
        "verify", "--op", "antiquant", "--recipe", json.dumps(RECIPE), "--block", "4x1", "--y", "y.npy",
        "--x", "x.npy", "--x-dtype", "uint4", "--layout", "column_words", "--x-shape", "16,24",
        "--scale", "scale.npy", "--offset", "zeros.npy", "--offset-dtype", "uint4", "--offset-layout",
    ]  # fmt: skip
    passes(*flags, layout)
    if layout in ("awq", "gptq_zeros"):
        assert f"the layout {layout} for offset" in str(findings(*flags, "row_words"))


def test_computed_offsets_follow_the_scales_unless_they_have_a_layout_of_their_own():
    call, (y, scale, offset) = example((6, 16), "uint8", symmetric=False)
    flags = loose(
        call, y, packed_grid("transposed", scale), "--scale-layout", "transposed", "--symmetric", "false"
    )
    passes(*flags, "--y-offset", saved("offset.bin", packed_grid("transposed", offset)))
    passes(*flags, "--y-offset", saved("offset.bin", offset), "--offset-layout", "dense")
    assert findings(*flags, "--y-offset", "offset.bin")


@pytest.mark.parametrize(
    ("true", "stated", "dtype"),
    [
        ("high_first", "low_first", "float4_e2m1fn"),
        ("low_first", "high_first", "nf4"),
        ("row_words", "low_first", "int4"),
        ("awq", "row_words", "uint4"),
        ("column_words", "row_words", "int4"),
        ("row_words", "dense", "int8"),
    ],
)
def test_verify_names_the_layout_that_the_codes_really_have(true, stated, dtype):
    call, (y, scale) = example((16, 32), dtype)
    found = findings(*loose(call, packed_codes(true, y, dtype), scale, "--layout", stated))
    assert f"the layout {true} for y explains every element" in str(found)


@pytest.mark.parametrize(
    ("true", "stated"), [("swizzled", "dense"), ("transposed", "dense"), ("dense", "swizzled")]
)
def test_verify_names_the_layout_that_the_scales_really_have(true, stated):
    call, (y, scale) = example((128, 32), E4M3, scale_dtype=E8M0)
    found = findings(*loose(call, y, packed_grid(true, scale), "--scale-layout", stated))
    assert f"the layout {true} for scale explains every element" in str(found)


def test_one_wrong_code_is_not_blamed_on_the_layout():
    call, (y, scale) = example((16, 32), "uint4")
    stored = with_last_bit_flipped(packed_codes("awq", y, "uint4"))
    assert "the layout" not in str(findings(*loose(call, stored, scale, "--layout", "awq")))


@pytest.mark.parametrize("change", [-4, 4])
def test_a_packed_file_of_another_size_is_refused(change):
    call, (y, scale) = example((5, 19), "int4")
    stored = np.zeros(packed_codes("row_words", y, "int4").nbytes + change, np.uint8)
    message = refusal(*loose(call, stored, scale, "--layout", "row_words"))
    assert f"{60 + change} bytes" in message
    assert "60" in message


def packing_kernel(layout, scale_layout="dense", spoil=lambda y: y):
    def kernel(x, *, y_dtype, block, scale_dtype):
        y, scale = quantfuzz.reference(
            "dynamic_quant", x=x, y_dtype=y_dtype, block=block, scale_dtype=scale_dtype
        )
        return spoil(packed_codes(layout, y, y_dtype)), packed_grid(scale_layout, scale)

    return kernel


@pytest.mark.parametrize(
    ("layout", "dtype", "scale_layout"),
    [
        ("low_first", "int2", "swizzled"),
        ("high_first", "nf4", "padded:2x4"),
        ("row_words", "int4", "transposed"),
        ("column_words", "int8", "transposed:4x1"),
        ("awq", "uint4", "dense"),
    ],
)
def test_a_python_kernel_returns_the_arrays_of_its_layouts(layout, dtype, scale_layout):
    only = f"{PLAIN} y_dtype={dtype} scale_dtype=float16 layout={layout} scale_layout={scale_layout}"
    result = quantfuzz.check("dynamic_quant", packing_kernel(layout, scale_layout), only=only, seconds=0.15)
    assert result.ok, result


def test_a_python_kernel_that_sets_a_spare_bit_is_caught():
    def kernel(x, *, block):
        spoil = with_last_bit_flipped if x.size and x.shape[-1] % 8 else lambda y: y
        return packing_kernel("row_words", spoil=spoil)(x, y_dtype="int4", block=block, scale_dtype="float32")

    only = f"{PLAIN} y_dtype=int4 scale_dtype=float32 layout=row_words"
    result = quantfuzz.check("dynamic_quant", kernel, only=only, seconds=0.15)
    assert [each.key for each in result.findings] == ["dynamic_quant/padding"]


def test_the_padding_of_an_input_grid_is_poisoned():
    paddings = []

    def kernel(x, scale, *, block):
        paddings.append(scale[x.shape[0] :].ravel())
        grid = scale[: x.shape[0], : -(-x.shape[1] // 4)]
        return quantfuzz.reference("antiquant", x=x, scale=grid, block=block, y_dtype="float32")

    only = "x=int8 scale=float32 y_dtype=float32 block=1x4 rank=2 max_elements=24 scale_layout=padded:8x2"
    result = quantfuzz.check("antiquant", kernel, only=only, seconds=0.15)
    assert result.ok, result
    assert np.concatenate(paddings).size > 0
    assert np.concatenate(paddings).view(np.uint32).all()


def check_plugin(grid, *faults):
    library = build("block_plugin.c", f'-DGRID="{grid}"', *(f"-D{fault}" for fault in faults))
    return (
        "check",
        "--kernel",
        library,
        "--op",
        "dynamic_quant",
        "--only",
        "max_elements=100",
        "--seconds",
        0.2,
    )


@pytest.mark.parametrize("grid", ["dense", "padded:2x4", "transposed:4x1"])
def test_a_plugin_finds_its_grid_through_the_strides(grid):
    passes(*check_plugin(grid))


@pytest.mark.parametrize("fault", ["CLEARS_PADDING", "BIASES_SPARE_SLOTS"])
def test_a_plugin_that_writes_what_no_tensor_owns_is_caught_and_the_case_replays(fault):
    assert list(findings(*check_plugin("padded:2x4", fault))) == ["dynamic_quant/padding"]
    assert list(findings("replay", "--kernel", "./lib.so", "findings")) == ["dynamic_quant/padding"]
    passes("replay", "--kernel", check_plugin("padded:2x4")[2], "findings")


@pytest.mark.parametrize("form", ["bin", "npy"])
def test_gen_names_the_layouts_and_verify_reads_the_packed_outputs(form):
    only = f"{PLAIN} y_dtype=int4 scale_dtype=float16 layout=row_words scale_layout=transposed:4x1"
    report("gen", "dumps", "--op", "dynamic_quant", "--only", only, "--count", 25, "--format", form)
    for path in Path("dumps").glob("*.json"):
        case = json.loads(path.read_text())
        spec, outputs = case["inputs"]["x"], case["outputs"]
        file = path.parent / spec["file"]
        x = np.load(file) if form == "npy" else np.fromfile(file, np.float32).reshape(spec["shape"])
        attrs = {key: case["attrs"][key] for key in ("y_dtype", "block", "scale_dtype")}
        arrays = packing_kernel(outputs["y"]["layout"], outputs["scale"]["layout"])(x, **attrs)
        for name, array in zip(("y", "scale"), arrays, strict=True):
            (np.save if form == "npy" else saved)(path.parent / outputs[name]["file"], array)
    assert passes("verify", "dumps")["passed"] == 25


@pytest.mark.parametrize(("layout", "dtype"), [each for each in CODE_LAYOUTS if each[0] != "dense"])
def test_python_takes_packed_inputs_with_their_shape(layout, dtype):
    call, (y, scale) = example((5, 19), dtype)
    back = {"x_dtype": dtype, "y_dtype": "float32", "block": call["block"]}
    (wide,), _ = compute("antiquant", {}, x=y, scale=scale, **back)
    packed = {"x": packed_codes(layout, y, dtype), "scale": packed_grid("transposed:4x1", scale)}
    packed |= {"layout": layout, "scale_layout": "transposed:4x1", "x_shape": y.shape}
    assert quantfuzz.verify("antiquant", wide, **packed, **back).ok
    assert not quantfuzz.verify("antiquant", -wide, **packed, **back).ok


@pytest.mark.parametrize("layout", ["swizzled", "transposed"])
def test_a_grid_of_another_size_or_shape_is_refused_with_the_layout_that_fits(layout):
    call, (y, scale) = example((6, 16), E4M3, scale_dtype=E8M0)
    np.save("scale.npy", packed_grid(layout, scale).view(np.uint8))
    flags = ["scale.npy" if flag == "scale.bin" else flag for flag in loose(call, y, scale)]
    assert f"fits the layout {layout}" in refusal(*flags)
