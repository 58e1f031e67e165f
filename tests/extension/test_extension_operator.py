"""An operator with three outputs, reductions over tiles and no port goes through every command."""

import json
import subprocess

import numpy as np
import pytest
from extension_support import BIN, FAULTS, assert_shrunk_and_saved, kernel, run


def test_the_correct_kernel_passes_on_varied_cases(tmp_path):
    report = run(tmp_path, "check", *kernel("correct"), "--seed", 1)
    assert (report["exit"], report["findings"]) == (0, [])
    (summary,) = report["operators"]
    assert summary["passed"] > 2000
    assert summary["elements"]["unspecified"] == 0
    missed = {name for group in summary["reach"].values() for name, cases in group.items() if cases == 0}
    # The scale and offset come from each tile's minimum and maximum, so the values that are cast stay within
    # y's range, and these features cannot be reached.
    assert missed <= {"beyond_int32", "infinity", "negative_zero"}


@pytest.mark.parametrize(("name", "key", "fewest"), FAULTS)
def test_a_fault_in_one_output_is_one_finding(tmp_path, name, key, fewest):
    report = run(tmp_path, "check", *kernel(name), "--seed", 1, "--sizes", "small")
    assert [each["key"] for each in report["findings"]] == [key]
    assert report["findings"][0]["lines"][0].startswith(f"{name}[")
    assert_shrunk_and_saved(tmp_path, report["findings"][0], name, fewest)
    (tmp_path / "known").write_text("\n".join([key, *report["findings"][0].get("other_keys", [])]))
    assert run(tmp_path, "check", *kernel(name), "--sizes", "small", "--known", "known")["exit"] == 0


def tensor(dtype, array):
    return {"dtype": dtype, "shape": array.shape, "hex": array.tobytes().hex()}


@pytest.mark.parametrize("corrupted", [None, "scale", "offset", "y"])
def test_a_dump_from_numpy_is_judged_and_cut_down(tmp_path, corrupted):
    x = np.random.default_rng(1).normal(size=(3, 4, 8)).astype(np.float32)
    lo, hi = x.min(-1, keepdims=True), x.max(-1, keepdims=True)
    scale = (hi - lo) / np.float32(255)
    scale[1, 2] *= np.float32(1.5 if corrupted == "scale" else 1)
    offset = -lo / scale
    offset[1, 2] += corrupted == "offset"
    y = np.clip(np.rint(x / scale + offset), 0, 255).astype(np.uint8)
    y[1, 2, 3] ^= corrupted == "y"
    dump = {
        "format": 3,
        "op": "tile_quant",
        "attrs": {"y_dtype": "uint8", "group_size": 8},
        "inputs": {"x": tensor("float32", x.reshape(3, 32))},
        "outputs": {
            "y": tensor("uint8", y.reshape(3, 32)),
            "scale": tensor("float32", scale[..., 0]),
            "offset": tensor("float32", offset[..., 0]),
        },
    }
    (tmp_path / "dump.json").write_text(json.dumps(dump))
    report = run(tmp_path, "verify", "dump.json")
    assert report["exit"] == (1 if corrupted else 0), report
    assert [each["key"] for each in report["findings"]] == [
        key for name, key, _ in FAULTS if name == corrupted
    ]
    for finding in report["findings"]:
        cut = run(tmp_path, "verify", finding["file"])["findings"][0]
        assert cut["key"] == finding["key"]
        assert np.prod(cut["shape"]) <= 3


def test_generated_files_replay(tmp_path):
    subprocess.run([BIN / "quantfuzz", "gen", "--op", "tile_quant", "cases"], cwd=tmp_path, check=True)
    assert run(tmp_path, "replay", *kernel("correct"), "cases")["exit"] == 0
    assert run(tmp_path, "replay", *kernel("scale"), "cases")["exit"] == 1


def test_asking_for_the_missing_port_says_so(tmp_path):
    report = run(tmp_path, "check", "--op", "tile_quant")
    assert report["exit"] == 2
    assert "has no port" in report["errors"][0]
