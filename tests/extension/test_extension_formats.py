"""A new number format takes one table row, and is sent only to callers that ask for it."""

import json
import subprocess

import ml_dtypes
import numpy as np
import pytest
from extension_support import BIN, kernel, run

FLOATS = ["float8_e4m3b11fnuz", "float8_e3m4"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def oracle(name, mode, words):
    done = subprocess.run(
        [BIN / "oracle_cast", name, mode], input=words.tobytes(), capture_output=True, check=True
    )
    return np.frombuffer(done.stdout, np.uint32)


def assert_same(got, expected):
    np.testing.assert_array_equal(got, expected)
    assert np.array_equal(np.signbit(got) & ~np.isnan(got), np.signbit(expected) & ~np.isnan(expected))


@pytest.mark.parametrize("name", FLOATS)
def test_every_code_and_tie_agrees_with_ml_dtypes(name):
    dtype = getattr(ml_dtypes, name)
    codes = np.arange(1 << ml_dtypes.finfo(dtype).bits, dtype=np.uint32)
    values = codes.astype(np.uint8).view(dtype).astype(np.float32)
    assert_same(oracle(name, "decode", codes).view(np.float32), values)
    grid = np.arange(1 << 16, dtype=np.uint32) << 16
    inputs = np.concatenate([grid - 1, grid, grid + 1]).view(np.float32)
    inputs = inputs[~np.isnan(inputs)]
    assert_same(values[oracle(name, "plain", inputs)], inputs.astype(dtype).astype(np.float32))


def test_a_kernel_that_names_a_new_format_is_checked_in_it(tmp_path):
    report = run(tmp_path, "check", *kernel("int7"), "--seed", 1, "--sizes", "small")
    assert report["exit"] == 0, report
    assert report["operators"][0]["reach"]["y_dtype"].keys() == {"int7"}


@pytest.mark.parametrize("name", FLOATS)
def test_a_case_file_is_held_to_the_contract_of_its_format(tmp_path, name):
    x = np.float32([0.3, -1.25, 2.5, 5])
    y = (x / np.float32(2)).astype(getattr(ml_dtypes, name))
    case = {
        "op": "quantize",
        "attrs": {"y_dtype": name},
        "inputs": {
            "x": {"dtype": "float32", "shape": [4], "hex": x.tobytes().hex()},
            "scale": {"dtype": "float32", "shape": [1], "values": [2]},
        },
        "outputs": {"y": {"dtype": name, "shape": [4], "hex": y.tobytes().hex()}},
    }
    for version, status in [(3, 0), (2, 2)]:
        (tmp_path / "dump.json").write_text(json.dumps({"format": version} | case))
        report = run(tmp_path, "verify", "dump.json")
        assert report["exit"] == status, report
