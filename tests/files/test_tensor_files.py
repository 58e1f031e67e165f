"""`quantfuzz verify` with the call given by flags, on tensor files as other libraries save them."""

import json
import resource
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from file_tools import packed, passes, refusal, run, safetensors_bytes, to_codes

RANDOM = np.random.default_rng(5)
X = (RANDOM.integers(-60, 60, (3, 5, 16)) / 4).astype(np.float32)
SCALE = RANDOM.uniform(0.5, 2, 16).astype(np.float32)
Y = to_codes(X / SCALE)
Y4 = to_codes(X / SCALE, bits=4)
FLAGS = ["verify", "--op", "quantize", "--x", "x.npy", "--scale", "scale.npy", "--y", "y.npy"]


def save(**arrays):
    for name, array in ({"x": X, "scale": SCALE, "y": Y} | arrays).items():
        np.save(name, array)


@pytest.mark.parametrize(
    ("x", "flags"),
    [
        (X, []),
        (np.asfortranarray(X), []),
        (X.astype(">f4"), []),
        (np.asfortranarray(X.astype(">f2")), []),
        (X.astype(ml_dtypes.bfloat16), []),
        (X.astype(ml_dtypes.bfloat16).view(np.int16), ["--x-dtype", "torch.bfloat16"]),
        (X.ravel(), ["--x-shape", "3x5x16"]),
    ],
)
def test_forms_of_x(x, flags):
    save(x=x)
    assert passes(*FLAGS, *flags)["operators"][0]["elements"]["checked"] == X.size


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(version):
    save()
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, X, version)
    passes(*FLAGS)


@pytest.mark.parametrize(
    "y",
    [
        Y4,
        Y4.astype(ml_dtypes.int4),
        np.asfortranarray(Y4),
        packed(Y4),
        packed(Y4).view(np.int32),
        np.asfortranarray(packed(Y4).view(np.int32).astype(">i4")),
    ],
)
def test_forms_of_int4(y):
    save(y=y)
    passes(*FLAGS, "--y-dtype", "int4")


def test_nibble_order_matters_only_when_packed():
    flags = [*FLAGS, "--y-dtype", "int4", "--recipe", '{"nibbles": "high_first"}']
    save(y=Y4)
    passes(*flags)
    save(y=packed(Y4))
    assert run(*flags)[0] == 1
    save(y=packed(Y4) << 4 | packed(Y4) >> 4)
    passes(*flags)


@pytest.mark.parametrize(("name", "flags"), [("float8_e5m2", []), ("float8_e4m3fn", ["--y-dtype", "e4m3"])])
def test_8_bit_floats_from_ml_dtypes(name, flags):
    save(y=(X / SCALE).astype(getattr(ml_dtypes, name)))
    passes(*FLAGS, *flags)


def test_raw_files_take_their_shapes_from_x():
    x, ends = X.reshape(15, 16), np.array([4, 4, 15], np.int32)
    scale = RANDOM.uniform(0.5, 2, (3, 16)).astype(np.float32)
    y = to_codes(x * np.repeat(scale, [4, 0, 11], axis=0) + np.float32(0.25), bits=4)
    for name, array in {
        "x 1.bin": x,
        "s.bin": scale,
        "g.bin": ends,
        "y.bin": packed(y),
        "wide.bin": y,
    }.items():
        array.tofile(name)
    flags = ["verify", "--op", "group_quant", "--x", "x 1.bin", "--x-dtype", "FP32", "--scale", "s.bin"]
    flags += ["--scale-dtype", "f32", "--offset", "0.25", "--y-dtype", "int4"]
    assert "--x-shape" in refusal(*flags, "--group-index", "4,4,15", "--y", "y.bin")
    flags += ["--x-shape", "15,16"]
    passes(*flags, "--group-index", "4,4,15", "--y", "wide.bin")
    passes(*flags, "--group-index", "g.bin", "--group-index-dtype", "int32", "--y", "y.bin")
    assert run(*flags, "--group-index", "3,4,15", "--y", "y.bin")[0] == 1


def test_a_column_of_scales_is_never_taken_for_a_row():
    x, scale = X.reshape(15, 16)[:4, :4], SCALE[:4, None]
    save(x=x, scale=scale, y=to_codes(x / scale))
    passes(*FLAGS, "--axis", "0")
    assert "scale has shape [4, 1]" in refusal(*FLAGS)


def test_packed_x_takes_its_shape_from_y():
    codes = Y4.reshape(15, 16)
    save(x=packed(codes), y=codes * SCALE)
    passes("verify", "--op", "antiquant", *FLAGS[3:], "--x-dtype", "int4")


def test_safetensors():
    contents = safetensors_bytes(
        y=("I8", Y), x=("BF16", X.astype(ml_dtypes.bfloat16)), **{"a.b:c": ("F32", SCALE)}
    )
    Path("m.safetensors").write_bytes(contents)
    flags = ["verify", "--op", "quantize", "--x", "m.safetensors:x", "--y", "m.safetensors:y", "--scale"]
    passes(*flags, "m.safetensors:a.b:c")
    assert "name a tensor, as FILE:NAME; it has 'y', 'x', 'a.b:c'" in refusal(*flags, "m.safetensors")
    assert "has no tensor 's'" in refusal(*flags, "m.safetensors:s")
    Path("m.safetensors").write_bytes(contents[:-1])
    assert "cut short" in refusal(*flags, "m.safetensors:a.b:c")
    Path("m.safetensors").write_bytes(b"\xff" * 8 + contents[8:])
    assert "limit" in refusal(*flags, "m.safetensors:a.b:c")


def test_a_case_file_names_any_kind_of_file():
    Path("data").mkdir()
    np.save("data/x.npy", np.asfortranarray(X))
    Path("data/m.safetensors").write_bytes(safetensors_bytes(s=("F32", SCALE)))
    Y.tofile("data/y.bin")
    inputs = {"x": {"file": "data\\x.npy"}, "scale": {"dtype": "float32", "file": "data/m.safetensors:s"}}
    case = {"format": 1, "op": "quantize", "attrs": {"y_dtype": "int8"}, "inputs": inputs}
    Path("case.json").write_text(json.dumps(case | {"outputs": {"y": {"file": "data/y.bin"}}}))
    passes("verify", Path("case.json").absolute(), cwd="/")


@pytest.mark.parametrize(
    ("arrays", "flags", "message"),
    [
        ({"scale": SCALE.astype(np.float64)}, [], "--scale: scale.npy: holds float64"),
        ({"x": X.astype(np.complex64)}, [], "descr is '<c8'"),
        ({"x": np.zeros(3, "f4,i4")}, [], "record"),
        ({}, ["--x-dtype", "half"], "holds float32, and must hold float16"),
        ({"y": Y.view(np.uint8)}, ["--y-dtype", "int8"], "holds uint8, and must hold int8"),
        ({"y": Y.astype(ml_dtypes.float8_e4m3fn)}, [], "any 8-bit float; give its dtype"),
        ({"y": Y.reshape(5, 3, 16)}, [], "has shape [5,3,16], and must have [3,5,16]"),
        ({"y": packed(Y4)}, [], "if it is packed int4"),
        ({"y": np.where(Y4 == 7, 8, Y4)}, ["--y-dtype", "int4"], "is 8: they must all be -8 to 7"),
        ({"scale": SCALE[:3]}, [], "scale has shape [3]"),
        ({}, ["--group-size", "32"], "quantize has no --group-size"),
        ({}, ["--offset", "absent.npy"], "--offset: cannot read absent.npy"),
        ({}, ["--offset", "."], "not a regular file"),
        ({}, ["x.npy"], "not both"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(arrays, flags, message):
    save(**arrays)
    assert message in refusal(*FLAGS, *flags)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1], "is cut short: it has 959 bytes"),
        (lambda data: data[:40], "cut short in its header"),
        (lambda data: b"", "cut short in its header"),
        (lambda data: data + data, "too long"),
        (lambda data: data[:6] + b"\4" + data[7:], "version 4.0"),
        (lambda data: data[128:], "not a .npy file"),
    ],
)
def test_damaged_npy(damage, message):
    save()
    Path("x.npy").write_bytes(damage(Path("x.npy").read_bytes()))
    assert message in refusal(*FLAGS)


def test_a_file_larger_than_the_heap_is_converted_and_judged():
    def limit_heap():
        resource.setrlimit(resource.RLIMIT_DATA, (16 << 20, 16 << 20))

    x = np.random.default_rng(6).standard_normal((1000, 3, 2002), np.float32) * 4
    y = to_codes(x, bits=4)
    y[998, 1, 2001] ^= 1
    save(x=np.asfortranarray(x.astype(">f4")), scale=np.float32(1), y=y)
    status, report = run(*FLAGS, "--y-dtype", "int4", preexec_fn=limit_heap)
    assert (status, len(report["findings"])) == (1, 1)
    cut = json.loads(Path(report["findings"][0]["file"]).read_text())
    assert np.float32(cut["inputs"]["x"]["values"][0]) == x[998, 1, 2001]
