"""One word picks the operator, dtypes, block, layout and recipe: in Python, a dump and a plug-in."""

from typing import NamedTuple

import numpy as np
import pytest
from block_tools import build, command, findings, passes, refusal, saved
from numpy_formats import E4M3, E8M0, differ, numpy_type
from numpy_layouts import ggml_blocks, packed_codes
from numpy_operators import compute
from numpy_presets import PRESETS

import quantfuzz


class Format(NamedTuple):
    codes: str
    scale: str
    tile: int
    layout: str
    preset: str
    symmetric: bool = True

    def block(self, x):
        return [1] * (x.ndim - 1) + [self.tile]

    def logical(self, x, **more):
        attrs = {"y_dtype": self.codes, "scale_dtype": self.scale, "symmetric": self.symmetric}
        return compute("dynamic_quant", PRESETS[self.preset], x=x, block=self.block(x), **attrs, **more)[0]

    def stored(self, y, *grids):
        if self.layout == "ggml":
            return [ggml_blocks(self.codes, y, *grids)]
        return [y if self.layout == "dense" else packed_codes(self.layout, y, self.codes), *grids]

    def widened(self, y, scale, offset=None):
        offset = np.uint8([8]) if self.codes == "uint4" and self.symmetric else offset
        call = {"x": y, "x_dtype": self.codes, "scale": scale, "offset": offset, "block": self.block(y)}
        return compute("antiquant", PRESETS[self.preset], y_dtype="float32", **call)[0][0]


FORMATS = {
    "mxfp4": Format("float4_e2m1fn", E8M0, 32, "low_first", "ocp-mx"),
    "mxfp8": Format(E4M3, E8M0, 32, "dense", "ocp-mx"),
    "nvfp4": Format("float4_e2m1fn", E4M3, 16, "low_first", "torchao-nvfp4"),
    "q8_0": Format("int8", "float16", 32, "ggml", "ggml-q8_0"),
    "q4_0": Format("uint4", "float16", 32, "ggml", "ggml-q4_0"),
    "q4_1": Format("uint4", "float16", 32, "ggml", "ggml-q4_1", symmetric=False),
    "nf4": Format("nf4", "float32", 64, "high_first", "bitsandbytes-nf4"),
    "fp8-group128": Format(E4M3, "float32", 128, "dense", "vllm-group"),
}
QUICK = {"only": {"max_elements": 256}, "seconds": 0.15}
each_format = pytest.mark.parametrize("name", FORMATS)


def weights(name):
    return np.random.default_rng(3).standard_normal(256 if name == "nf4" else (2, 256)).astype(np.float32)


def returned(arrays):
    return tuple(arrays) if len(arrays) > 1 else arrays[0]


@each_format
def test_list_says_what_a_name_means(name):
    lines = command("list").stdout.splitlines()
    form = FORMATS[name]
    for word, op, codes in [(name, "dynamic_quant", "y_dtype"), (f"{name}-dequant", "antiquant", "x")]:
        at = next(i for i, line in enumerate(lines) if line.split()[:1] == [word])
        assert lines[at].split()[1:] == [f"{op},", "recipe", form.preset]
        clauses = dict(each.split("=") for each in lines[at + 1].split())
        assert (clauses[codes], clauses.get("layout", "dense")) == (form.codes, form.layout)
        assert clauses["block"].split("x")[-1] == str(form.tile)


@each_format
@pytest.mark.parametrize("packs", [True, False])
def test_a_python_kernel_needs_only_x_and_may_pack_its_result(name, packs):
    form = FORMATS[name]

    def kernel(x):
        if x.size == 0:
            raise quantfuzz.Unsupported
        return returned(form.stored(*form.logical(x)) if packs else form.logical(x))

    result = quantfuzz.check(name, kernel, **QUICK)
    assert result.ok, result


@each_format
def test_python_verifies_one_call_by_name(name):
    form, x = FORMATS[name], weights(name)
    assert quantfuzz.verify(name, returned(form.stored(*form.logical(x))), x=x).ok
    assert not quantfuzz.verify(name, returned(form.stored(*form.logical(-x))), x=x).ok


@each_format
def test_what_reference_gives_for_a_name_goes_into_its_inverse(name):
    form, x = FORMATS[name], weights(name)
    outputs = quantfuzz.reference(name, x=x)
    assert quantfuzz.verify(name, outputs, x=x).ok
    arrays = outputs if isinstance(outputs, tuple) else [outputs]
    inputs = dict(zip(["x", "scale", "offset"], arrays, strict=False))
    wide = quantfuzz.reference(f"{name}-dequant", y_dtype="float32", **inputs)
    assert not differ(wide, form.widened(*form.logical(x))).any()


@each_format
def test_an_inverse_gets_the_stored_arrays(name):
    form = FORMATS[name]

    def from_blocks(x, *, y_dtype):
        size = {"q8_0": 34, "q4_0": 18, "q4_1": 20}[name]
        blocks = x.reshape(*x.shape[:-1], x.shape[-1] // size, size)
        head = blocks[..., : size % 16].copy().view(np.float16)
        body = blocks[..., size % 16 :]
        codes = body if name == "q8_0" else np.concatenate([body & 15, body >> 4], -1)
        y = codes.reshape(*x.shape[:-1], 32 * blocks.shape[-2]).view(numpy_type(form.codes))
        return form.widened(y, *np.moveaxis(head, -1, 0))

    def from_arrays(x, scale, *, x_shape):
        if form.layout != "dense":
            halves = [x & 15, x >> 4][:: 1 if form.layout == "low_first" else -1]
            x = np.stack(halves, -1).ravel()[: np.prod(x_shape)].reshape(x_shape).view(numpy_type(form.codes))
        return form.widened(x, scale)

    only = {"min_elements": 1, "max_elements": 256, "y_dtype": "float32"}
    kernel = from_blocks if form.layout == "ggml" else from_arrays
    result = quantfuzz.check(f"{name}-dequant", kernel, only=only, seconds=0.15)
    assert result.ok, result


@each_format
def test_loose_files_need_only_the_name(name):
    form, x = FORMATS[name], weights(name)
    np.save("x.npy", x)
    y, *grids = form.stored(*form.logical(x))
    scale = ["--scale", saved("scale.bin", grids[0])] if grids else []
    passes("verify", "--op", name, "--x", "x.npy", "--y", saved("y.bin", y), *scale)
    np.save("wide.npy", form.widened(*form.logical(x)))
    passes("verify", "--op", f"{name}-dequant", "--x", "y.bin", "--y", "wide.npy", *scale)
    np.save("x.npy", -x)
    assert findings("verify", "--op", name, "--x", "x.npy", "--y", "y.bin", *scale)


def test_nvfp4_takes_a_global_scale():
    form, x, g = FORMATS["nvfp4"], weights("nvfp4"), np.float32([0.003])
    stored = returned(form.stored(*form.logical(x, global_scale=g)))
    assert quantfuzz.verify("nvfp4", stored, x=x, global_scale=g).ok
    assert not quantfuzz.verify("nvfp4", stored, x=x).ok


def test_a_recipe_overrides_that_of_the_name():
    form, x = FORMATS["mxfp4"]._replace(preset="torchao-mx-rceil"), weights("mxfp4")
    assert quantfuzz.verify("mxfp4", returned(form.logical(x)), x=x, recipe="torchao-mx-rceil").ok
    assert not quantfuzz.verify("mxfp4", returned(form.logical(x)), x=x).ok


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4-dequant", "q4_0"])
def test_check_runs_the_ports_of_a_name(name):
    passes("check", "--op", name, "--only", "max_elements=128", "--seconds", 0.1)


def test_a_plugin_declares_a_name_as_its_operator():
    flags = ["--op", "q4_0-dequant", "--only", "max_elements=128", "--seconds", 0.2]
    passes("check", "--kernel", build("block_plugin.c"), *flags)
    assert findings("check", "--kernel", build("block_plugin.c", "-DADJACENT_NIBBLES"), *flags)


def test_an_unknown_name_is_refused_with_the_known_ones():
    assert "mxfp4" in refusal("check", "--op", "mxfp5")
    with pytest.raises(ValueError, match="mxfp4"):
        quantfuzz.check("mxfp5", lambda x: x)


def test_nf4_refuses_a_matrix_whose_rows_are_not_whole_tiles():
    x = np.ones((2, 96), np.float32)
    with pytest.raises(ValueError, match="flatten"):
        quantfuzz.reference("nf4", x=x)
    y, scale = quantfuzz.reference("nf4", x=x.ravel())
    np.save("x.npy", x)
    files = ["--x", "x.npy", "--y", saved("y.bin", y), "--scale", saved("scale.bin", scale)]
    assert "flatten" in refusal("verify", "--op", "nf4", *files)


def test_ggml_blocks_take_no_separate_scales():
    np.save("y.npy", np.zeros((1, 32), np.float32))
    files = ["--x", saved("x.bin", np.zeros(18, np.uint8)), "--y", "y.npy"]
    message = refusal("verify", "--op", "q4_0-dequant", *files, "--scale", saved("s.bin", np.float16([1])))
    assert "file of the codes" in message


def test_an_inverse_refuses_the_blocks_of_another_format():
    np.save("y.npy", np.zeros((1, 32), np.float32))
    blocks = saved("x.bin", np.zeros(20, np.uint8))
    assert "20 bytes" in refusal("verify", "--op", "q4_0-dequant", "--x", blocks, "--y", "y.npy")
