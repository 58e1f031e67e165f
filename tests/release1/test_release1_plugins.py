"""An ABI 1 plug-in without `supports` loads, passes, and is sent nothing that release 1 lacked."""

import hashlib
import json
from pathlib import Path

import pytest
from release1_support import HERE, ROOT, STRICT, STRICT_REBUILT, assert_has_keys, report


def test_the_frozen_header_is_that_of_release_1() -> None:
    found = hashlib.sha256((HERE / "frozen/quantfuzz/plugin.h").read_bytes()).hexdigest()
    assert found == "b34b0b8b4de6f5f73f6348920478bdd92c90108c44fe166bdc14fe78d84131e5"


@pytest.mark.parametrize("plugin", [STRICT, STRICT_REBUILT], ids=["frozen_header", "current_header"])
def test_check_passes(tmp_path: Path, plugin: Path) -> None:
    result = report(tmp_path, "check", "--kernel", plugin, "--seed", 7, "--sizes", "small")
    assert [(each["op"], each["targets"], each["recipe"]) for each in result["operators"]] == [
        ("quantize", [plugin.name], "ascend"),
        ("antiquant", ["strict"], "mine"),
    ]
    assert all(each["passed"] > 5000 and each["skipped"] == 0 for each in result["operators"])
    assert_has_keys("check", result)


@pytest.mark.parametrize("plugin", [STRICT, STRICT_REBUILT], ids=["frozen_header", "current_header"])
def test_replay_skips_the_newer_cases_of_the_regression_corpus(tmp_path: Path, plugin: Path) -> None:
    result = report(tmp_path, "replay", "--kernel", plugin, ROOT / "corpus/regressions")
    assert {each["op"] for each in result["operators"] if each["passed"]} == {"quantize", "antiquant"}


def test_identify_names_its_recipe(tmp_path: Path) -> None:
    result = report(tmp_path, "identify", "--kernel", STRICT)
    assert [(each["op"], each["name"], each["fit"], each["file"]) for each in result["recipes"]] == [
        ("quantize", "ascend", "exact", "recipes/quantize.json"),
        ("antiquant", "ascend", "exact", "recipes/antiquant.json"),
    ]
    assert json.loads((tmp_path / "recipes/quantize.json").read_text()) == {"format": 1, "name": "ascend"}
    assert_has_keys("identify", result)
