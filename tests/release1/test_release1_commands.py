"""Release 1's flags, JSON keys and exit statuses remain. A later release may add to them."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from release1_support import INTERFACE, OPERATORS, RECORDER, assert_has_keys, findings, report, run


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_a_command_keeps_its_flags(tmp_path: Path, command: str) -> None:
    text = run(tmp_path, "quantfuzz", *command.split(), "--help").stdout
    assert set(INTERFACE["flags"][command].split()) - set(re.findall(r"--[a-z-]+", text)) == set()


def test_list_keeps_its_entries(tmp_path: Path) -> None:
    new, old = report(tmp_path, "list"), INTERFACE["list"]
    assert_has_keys("list", new)
    assert set(old["dtypes"]) <= set(new["dtypes"])
    assert set(old["recipes"]) <= set(new["recipes"])
    # A fuzzer input names its operator by its place in this list.
    assert [each["name"] for each in new["operators"][: len(OPERATORS)]] == OPERATORS
    for old_op, new_op in zip(old["operators"], new["operators"], strict=False):
        for key, values in old_op.items():
            assert not isinstance(values, list) or set(values) <= set(new_op[key]), (old_op["name"], key)


def test_gen_keeps_its_keys(tmp_path: Path) -> None:
    result = report(tmp_path, "gen", "dumps", "--count", 2, "--seed", 3, "--sizes", "small")
    assert [(each["op"], each["cases"]) for each in result["operators"]] == [(op, 2) for op in OPERATORS]
    assert_has_keys("gen", result)


def test_sweep_keeps_its_keys(tmp_path: Path) -> None:
    result = report(tmp_path, "sweep", "--cast", "int4-floor", "--shard", "1/4096", "--jobs", 1)
    assert result["passed"] > 0
    assert_has_keys("sweep", result)


def test_a_finding_fails_the_run_unless_it_is_known(tmp_path: Path) -> None:
    check = ["check", "--kernel", RECORDER, "--op", "quantize", "--sizes", "small", "--timeout", 60]
    check += ["--only", "x=float32 scale=float32 y_dtype=uint8 offset=none max_elements=8"]
    files = ["--json-file", "r.json", "--junit", "r.xml", "--markdown", "r.md", "--html", "r.html"]
    result = report(tmp_path, *check, *files, "--reach", status=1, RELEASE1_FAULT="1")
    assert findings(result).keys() == {"quantize/value"}
    assert_has_keys("check with a finding", result)
    assert json.loads((tmp_path / "r.json").read_text()) == result
    failures = ElementTree.parse(tmp_path / "r.xml").findall(".//testcase[failure]")
    assert [each.get("name") for each in failures] == ["quantize/value"]
    assert all("quantize/value" in (tmp_path / name).read_text() for name in ["r.md", "r.html"])

    replayed = report(tmp_path, "replay", "findings", "--kernel", RECORDER, status=1, RELEASE1_FAULT="1")
    assert findings(replayed).keys() == {"quantize/value"}
    known = report(tmp_path, *check, "--known", "quantize/value", RELEASE1_FAULT="1")
    assert findings(known)["quantize/value"]["known"]


@pytest.mark.parametrize("arguments", [["check", "--op", "no_such_op"], ["replay", "no_such_file.json"]])
def test_bad_usage_is_status_2(tmp_path: Path, arguments: list[str]) -> None:
    assert arguments[-1] in run(tmp_path, "quantfuzz", *arguments, status=2).stderr
