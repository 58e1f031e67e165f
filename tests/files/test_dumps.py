"""`quantfuzz gen` and `quantfuzz verify`, with a NumPy kernel in place of the device."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from file_tools import BIN, NUMPY_TYPES, packed, passes, refusal, run, to_codes

GEN = ["gen", "my dumps", "--op", "group_quant", "--count", "25"]
FOLDER = Path("my dumps")


def load(tensor):
    path, dtype = FOLDER / tensor["file"], NUMPY_TYPES.get(tensor["dtype"], tensor["dtype"])
    if path.suffix == ".npy":
        return np.load(path).view(dtype)
    return np.fromfile(path, dtype).reshape(tensor["shape"])


def group_quant(bits, x, scale, group_index, offset=0):
    if x.size == 0:
        return np.zeros(x.shape, np.int8)
    rows = np.diff(group_index.astype(object), prepend=0)
    if len(rows) == 0 or min(rows) < 0 or group_index[-1] != len(x):
        raise ValueError
    scales = np.repeat(scale.astype(np.float32), rows.astype(int), axis=0)
    with np.errstate(all="ignore"):
        return to_codes(x.astype(np.float32) * scales + np.asarray(offset).astype(np.float32), bits)


def run_device(kernel=group_quant):
    for path in FOLDER.glob("*.json"):
        case = json.loads(path.read_text())
        outputs = case["outputs"]
        bits = int(case["attrs"]["y_dtype"][3:])
        y = kernel(bits, **{name: load(tensor) for name, tensor in case["inputs"].items()})
        if outputs["y"]["file"].endswith(".npy"):
            np.save(FOLDER / outputs["y"]["file"], y)
        else:
            (packed(y) if bits == 4 else y).tofile(FOLDER / outputs["y"]["file"])


def contents():
    return {path: path.read_bytes() for path in FOLDER.rglob("*")}


@pytest.mark.parametrize("form", ["bin", "npy"])
def test_a_correct_device_passes(form):
    assert run(*GEN, "--format", form)[0] == 0
    assert passes("replay", FOLDER)["passed"] == 25
    run_device()
    assert passes("verify", FOLDER)["passed"] == 25
    assert len((FOLDER / "group_quant.tsv").read_text().splitlines()) == 26


@pytest.mark.parametrize("form", ["bin", "npy"])
def test_every_operators_files_read_back(form):
    run("gen", FOLDER, "--count", "12", "--invalid", "--format", form)
    assert passes("replay", FOLDER)["passed"] == 60


def test_gen_follows_the_filter_and_the_recipe():
    run("gen", FOLDER, "--only", "x=fp16 y_dtype=uint8", "--recipe", "onnx", "--count", "5")
    cases = [json.loads(path.read_text()) for path in FOLDER.glob("*.json")]
    found = [(c["op"], c["recipe"], c["inputs"]["x"]["dtype"], c["attrs"]["y_dtype"]) for c in cases]
    assert found == [("quantize", "onnx", "float16", "uint8")] * 5
    assert "no case fits" in refusal("gen", "other", "--only", "x=int64")
    assert not Path("other").exists()


def never_lowest(bits, **inputs):
    return np.maximum(group_quant(bits, **inputs), 1 - 2 ** (bits - 1))


def without_offset(bits, offset=0, **inputs):
    return group_quant(bits, **inputs)


def test_folded_findings_count_each_dump_once_and_list_only_given_files():
    run(*GEN)
    run_device(without_offset)
    report = run("verify", FOLDER)[1]
    assert any("other_keys" in finding for finding in report["findings"])
    for finding in report["findings"]:
        assert finding["count"] <= report["failed"]
        assert {Path(file).parent for file in finding.get("other_files", [])} <= {FOLDER}


def test_failures_fold_and_are_cut_down():
    run(*GEN)
    run_device(never_lowest)
    status, report = run("verify", ".")
    assert status == 1
    assert report["failed"] > len(report["findings"])
    for finding in report["findings"]:
        assert finding["count"] == 1 + len(finding.get("other_files", []))
        assert np.prod(json.loads(Path(finding["file"]).read_text())["inputs"]["x"]["shape"]) <= 2
        assert [each["key"] for each in run("verify", finding["file"])[1]["findings"]] == [finding["key"]]
        passes("replay", finding["file"])
    run_device()
    assert passes("verify", ".")["passed"] == 25, "old findings are no part of the dumps"


@pytest.mark.parametrize("wrong", ["y", "scale"])
def test_a_token_is_cut_down_with_its_largest_element(wrong):
    x = np.random.default_rng(1).standard_normal((4, 300), np.float32)
    scale = np.abs(x).max(axis=1) * (np.float32(1) / np.float32(127))
    scale[2] *= 2 if wrong == "scale" else 1
    y = to_codes(x / scale[:, None])
    y[2, 7] += wrong == "y"
    np.save("x", x), np.save("y", y), np.save("s", scale[:, None])
    status, report = run(
        "verify", "--op", "per_token_quant", "--x", "x.npy", "--y", "y.npy", "--scale", "s.npy"
    )
    [finding] = report["findings"]
    assert (status, finding["kind"]) == (1, "scale" if wrong == "scale" else "rounding")
    kept = np.float32(json.loads(Path(finding["file"]).read_text())["inputs"]["x"]["values"])
    assert list(kept) == [x[2, 7]] * (wrong == "y") + [x[2, np.abs(x[2]).argmax()]]


def test_another_recipe_is_named_only_if_it_explains_every_dump():
    def write(name, x, y):
        tensors = {"x": ("float32", x), "scale": ("float32", [1]), "offset": ("int8", [1]), "y": ("int8", y)}
        inputs = {key: {"dtype": t, "shape": [len(v)], "values": v} for key, (t, v) in tensors.items()}
        outputs = {"y": inputs.pop("y")}
        case = {"format": 1, "op": "quantize", "attrs": {"y_dtype": "int8"}, "inputs": inputs}
        Path(name).write_text(json.dumps(case | {"outputs": outputs}))

    def fits():
        status, report = run("verify", ".")
        assert status == 1
        return " ".join(fit for finding in report["findings"] for fit in finding["fits"])

    write("after.json", [0.5, 1.5, 2.5, -0.5, -1.5, 7], [1, 3, 3, 1, -1, 8])
    assert "recipe onnx explains every element" in fits()
    passes("verify", "--recipe", "onnx", ".")
    write("wrong.json", [3], [9])
    assert "explains every element" not in fits()


def test_missing_and_short_outputs_are_listed():
    run(*GEN, "--only", "min_elements=8")
    run_device()
    (FOLDER / "group_quant-0003.y.bin").unlink()
    (FOLDER / "group_quant-0009.y.bin").write_bytes(b"1")
    (FOLDER / "group_quant-0011.y.bin").unlink()
    (FOLDER / "group_quant-0011.status").write_text("unsupported\r\n", encoding="utf-16")
    status, report = run("verify", FOLDER)
    assert (status, report["passed"], report["skipped"]) == (2, 22, 2)
    missing, short = report["errors"]
    assert missing.endswith("missing output my dumps/group_quant-0003.y.bin")
    assert "outputs.y.file: my dumps/group_quant-0009.y.bin: has 1 bytes" in short


@pytest.mark.parametrize(
    ("ends", "status", "kind"),
    [
        ([2, 1], "refused", None),
        ([2, 1], "group_index_decreasing\n", None),
        ([2, 1], "group_index_decreasing 1", None),
        ([2, 1], "group_index_decreasing 0", "wrong_trap"),
        ([2, 1], "no_groups", "wrong_trap"),
        ([2, 1], "ok", "missing_trap"),
        ([1, 2], "refused", "false_trap"),
        ([1, 2], "ok", None),
    ],
)
def test_refusals(ends, status, kind):
    ones = {"dtype": "float32", "shape": [2, 1], "repeat": [1]}
    inputs = {"x": ones, "scale": ones, "group_index": {"dtype": "int32", "shape": [2], "values": ends}}
    outputs = {"y": ones | {"dtype": "int8"}, "status_file": "status"}
    case = {"format": 1, "op": "group_quant", "attrs": {"y_dtype": "int8"}, "inputs": inputs}
    Path("case.json").write_text(json.dumps(case | {"outputs": outputs}))
    Path("status").write_text(status)
    code, report = run("verify", "case.json")
    assert (code, [finding["kind"] for finding in report["findings"]]) == ((1, [kind]) if kind else (0, []))


def test_nothing_to_verify_is_no_pass():
    FOLDER.mkdir()
    assert "nothing was checked" in refusal("verify", FOLDER)
    run(*GEN)
    assert refusal("verify", FOLDER).count("missing output") == 25


def test_gen_harms_nothing_that_is_there():
    run(*GEN)
    run_device()
    before = contents()
    assert run(*GEN)[0] == 0
    assert "nothing was written" in refusal(*GEN, "--only", "x=float16")
    assert contents() == before
    assert run(*GEN[:-1], "30")[0] == 0
    assert run("verify", FOLDER)[1]["passed"] == 25

    for path in FOLDER.iterdir():
        if ".y." not in path.name:
            path.unlink()
    assert "0000.y.bin exists" in refusal(*GEN)


def test_an_interrupted_gen_leaves_nothing():
    with subprocess.Popen([BIN / "quantfuzz", "gen", FOLDER, "--count", "20000"]) as process:
        while process.poll() is None and not any(FOLDER.glob(".*/*.json")):
            pass
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not FOLDER.exists()


@pytest.mark.parametrize(("scale", "offset"), [(".5", "+1"), ("[0.5, 5e-1]", "1. 1.")])
def test_numbers_as_a_shell_user_writes_them(scale, offset):
    np.save("x.npy", np.float16([2, 6]))
    np.save("y.npy", np.int8([2, 4]))
    flags = ["verify", "--op", "ascend_quant", "--x", "x.npy", "--y", "y.npy"]
    passes(*flags, "--scale", scale, "--offset", offset)
    assert "'1e' is not a number" in refusal(*flags, "--scale", "1e")
    assert "takes no 'true'" in refusal(*flags, "--scale", scale, "--sqrt-mode", "true")


def test_no_cause_is_named_that_fits_one_element_only():
    x = np.arange(1, 65, dtype=np.float32) - 0.25
    np.save("x.npy", x)
    for y, fits in [(to_codes(x) ^ 1, []), (x.astype(np.int8), ["truncation in place of rounding"])]:
        np.save("y.npy", y)
        _, report = run("verify", "--op", "quantize", "--x", "x.npy", "--scale", 1, "--y", "y.npy")
        assert [fit for fit in report["findings"][0]["fits"] if "recipe" not in fit][:1] == fits
