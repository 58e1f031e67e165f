"""Runs the programs that have contract3.cpp linked in."""

import json
import math
import os
import subprocess
from pathlib import Path

BIN = Path(os.environ["QUANTFUZZ_BIN"])
KERNELS = BIN / "libextension_kernels.so"
# For each output: the kernel that has a bug in it, the expected finding key, and the fewest elements that
# show the bug.
FAULTS = [
    ("scale", "tile_quant/scale", 5),
    ("offset", "tile_quant/offset", 2),
    ("y", "tile_quant/rounding", 3),
]


def run(folder, *arguments, program=BIN / "quantfuzz"):
    """The JSON report, with the exit status as "exit"."""
    done = subprocess.run(
        [program, *map(str, arguments), "--json"], cwd=folder, capture_output=True, check=False
    )
    return json.loads(done.stdout) | {"exit": done.returncode}


def kernel(name):
    return "--kernel", KERNELS, "--target", name


def assert_shrunk_and_saved(folder, finding, name, fewest):
    assert math.prod(finding["shape"]) <= 2 * fewest, finding
    assert "shrink_cut_short" not in finding
    saved = json.loads((folder / finding["file"]).read_text())
    assert saved["format"] == 3
    assert saved["expect"].keys() == {"y", "scale", "offset"}
    again = run(folder, "replay", *kernel(name), finding["file"])
    assert [each["key"] for each in again["findings"]] == [finding["key"]]
    assert run(folder, "replay", *kernel("correct"), finding["file"])["exit"] == 0
