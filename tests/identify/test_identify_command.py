import json
import os
import subprocess
from pathlib import Path

PROGRAM = Path(os.environ["QUANTFUZZ_BIN"]) / "quantfuzz"


def quantfuzz(folder, *arguments):
    return subprocess.run([PROGRAM, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def test_the_ports_are_ascend_and_the_saved_recipes_load(tmp_path):
    result = quantfuzz(tmp_path, "identify", "--json")
    assert result.returncode == 0, result.stdout
    report = json.loads(result.stdout)
    assert (report["failed"], len(report["recipes"])) == (0, 5)
    assert report["passed"] > 500
    assert {(each["name"], each["fit"]) for each in report["recipes"]} == {("ascend", "exact")}
    checked = quantfuzz(
        tmp_path, "check", "--op", "quantize", "--recipe", "recipes/quantize.json", "--seconds", "0.2"
    )
    assert checked.returncode == 0, checked.stdout


def test_presets_that_the_supported_cases_cannot_separate_are_one_class(tmp_path):
    result = quantfuzz(
        tmp_path, "identify", "--op", "group_quant", "--only", "offset=none", "--save", "my recipe.json"
    )
    assert (
        "recipe ascend\n  equivalent on all that the kernel supports: ascend-device, onnx, torch\n"
        in result.stdout
    )
    assert json.loads((tmp_path / "my recipe.json").read_text())["name"] == "ascend"


def test_one_file_cannot_hold_several_recipes(tmp_path):
    result = quantfuzz(tmp_path, "identify", "--save", "one.json")
    assert result.returncode == 2
    assert "there are 5 kernels" in result.stderr


def test_a_filter_that_leaves_nothing_is_an_error(tmp_path):
    result = quantfuzz(tmp_path, "identify", "--op", "group_quant", "--only", "y_dtype=uint8")
    assert result.returncode == 2
    assert "no case fits" in result.stderr
    assert not list(tmp_path.iterdir())
