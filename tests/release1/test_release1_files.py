"""Dumps, recipes and case files of release 1 get the verdicts that release 1 gave them."""

import json
from pathlib import Path

import pytest
from release1_support import RECORDER, STORED, assert_has_keys, counts, findings, report, unpack


@pytest.fixture(scope="module")
def dumps(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Cases from `gen`, one for each quantized dtype of each operator, with the outputs filled in."""
    return unpack("dumps", tmp_path_factory.mktemp("stored"))


def elements(result: dict, kind: str) -> int:
    return sum(each["elements"][kind] for each in result["operators"])


@pytest.mark.parametrize(
    ("name", "recipe", "cases", "checked", "unspecified"),
    [
        ("bin", "ascend", 24, 176, 0),
        ("npy", "onnx", 24, 176, 0),
        ("identified", "custom", 7, 248, 0),
        ("every_field", "every field", 21, 737, 0),
    ],
)
def test_right_dumps_pass(
    tmp_path: Path, dumps: Path, name: str, recipe: str, cases: int, checked: int, unspecified: int
) -> None:
    result = report(tmp_path, "verify", dumps / name)
    assert counts(result) == (cases, 0, 0)
    assert (elements(result, "checked"), elements(result, "unspecified")) == (checked, unspecified)
    assert {each["recipe"] for each in result["operators"]} == {recipe}


def test_wrong_dumps_fail(tmp_path: Path, dumps: Path) -> None:
    result = report(tmp_path, "verify", dumps / "wrong", status=1)
    assert counts(result) == (2, 4, 1)
    found = findings(result)
    assert found.keys() == {
        "ascend_quant/false_trap",  # The status file says `refused`.
        "group_quant/wrong_trap",  # The status file gives the right reason at the wrong position.
        "per_token_quant/value",
        "quantize/value",  # One nibble of int4.
    }
    assert found["quantize/value"]["map"]["cells"] == [0, 0, 0, 1]
    assert_has_keys("verify", result)
    saved = report(tmp_path, "verify", "findings", "--findings", "again", status=1)
    assert findings(saved).keys() == {"per_token_quant/value", "quantize/value"}


@pytest.mark.parametrize(("name", "cases", "unlike_ascend"), [("identified", 7, 1), ("every_field", 21, 13)])
def test_a_recipe_file_explains_its_dumps(
    tmp_path: Path, dumps: Path, name: str, cases: int, unlike_ascend: int
) -> None:
    recipe = STORED / f"recipes/{name}.json"
    assert counts(report(tmp_path, "verify", dumps / name, "--recipe", recipe)) == (cases, 0, 0)
    assert report(tmp_path, "verify", dumps / name, "--recipe", "ascend", status=1)["failed"] == unlike_ascend


@pytest.mark.parametrize("name", ["identified", "every_field"])
def test_a_recipe_file_loses_no_choice(tmp_path: Path, dumps: Path, name: str) -> None:
    recipe = STORED / f"recipes/{name}.json"
    report(tmp_path, "gen", "new", "--op", "quantize", "--count", 1, "--recipe", recipe)
    new = json.loads((tmp_path / "new/quantize-0000.json").read_text())
    old = json.loads((dumps / name / "quantize-0000.json").read_text())
    assert new["recipe"] == old["recipe"]


def test_tensor_files_pass_without_their_case_file(tmp_path: Path, dumps: Path) -> None:
    def verify(stem: str, suffix: str, tensors: str, flags: str) -> tuple[int, int, int]:
        files = [f"--{each.replace('_', '-')}={stem}.{each}.{suffix}" for each in tensors.split()]
        op = stem.split("-")[0]
        arguments = ["verify", "--op", op, *files, *flags.split(), "--findings", tmp_path]
        return counts(report(dumps / suffix, *arguments))

    for call in [
        (
            "quantize-0002",
            "bin",
            "x scale offset y",
            "--x-dtype fp16 --x-shape 2,2 --scale-dtype f32 --scale-shape 2 --offset-dtype bf16 "
            "--offset-shape 2 --y-dtype int8 --axis 1 --scale-op multiply --sqrt-mode --round-mode floor",
        ),
        (
            "group_quant-0003",
            "bin",
            "x scale offset group_index y",
            "--x-dtype bf16 --x-shape 2,2 --scale-dtype bf16 --offset-dtype bf16 --group-index-dtype int32 "
            "--y-dtype int4",
        ),
        ("antiquant-0003", "npy", "x scale offset y", "--x-dtype int4 --group-size 3 --recipe onnx"),
        ("per_token_quant-0002", "npy", "x y y_scale", "--y-dtype e5m2 --saturate --recipe onnx"),
    ]:
        assert verify(*call) == (1, 0, 0), call


def test_case_files_pass_on_the_ports(tmp_path: Path) -> None:
    result = report(tmp_path, "replay", STORED / "cases")
    assert counts(result) == (3, 0, 0)
    assert_has_keys("replay", result)
    assert counts(report(tmp_path, "verify", STORED / "cases/trap.json")) == (1, 0, 0)


def test_a_case_file_reaches_the_kernel_as_it_did(tmp_path: Path) -> None:
    """Placement, hints and the earlier call change no verdict of a correct kernel, so compare the calls."""
    log = tmp_path / "calls.log"
    report(tmp_path, "replay", STORED / "cases", "--kernel", RECORDER, RELEASE1_LOG=str(log))
    assert log.read_text().splitlines() == (STORED / "case_calls.txt").read_text().splitlines()
