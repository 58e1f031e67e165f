"""A campaign folder from release 1 can be resumed, and its inputs decode to the same cases.

The stored campaign is three runs of `quantfuzz fuzz` on recorder.cpp, the first two with RELEASE1_FAULT=1.
Inputs that add no dtype, attribute, trap or encoding were removed. shown.json is what `corpus show` printed
for each input.
"""

import json
from pathlib import Path

import pytest
from release1_support import (
    BIN,
    OPERATORS,
    RECORDER,
    ROOT,
    STRICT,
    assert_has_keys,
    counts,
    findings,
    report,
    run,
    unpack,
)

pytestmark = pytest.mark.skipif(
    not (BIN / "quantfuzz-sanitized").exists(), reason="the fuzzers are not built"
)
KEYS = {"quantize/value", "antiquant/false_trap"}
FUZZ = ["fuzz", "--kernel", RECORDER, "--seconds", 1, "--jobs", 1, "--seeds", "none"]


@pytest.fixture
def campaign(tmp_path: Path) -> Path:
    """The stored campaign, unpacked to the default folder of `--dir`."""
    return (unpack("fuzzing", tmp_path) / "campaign").rename(tmp_path / "campaign")


@pytest.fixture
def shown(campaign: Path) -> dict[str, dict]:
    return json.loads((campaign.parent / "fuzzing/shown.json").read_text())


def files(campaign: Path) -> dict[Path, bytes]:
    paths = [*campaign.glob("corpus/*/*"), *campaign.glob("findings/*")]
    return {path.relative_to(campaign): path.read_bytes() for path in paths}


def state(campaign: Path) -> dict:
    return json.loads((campaign / "campaign.state").read_text())


@pytest.mark.parametrize("mended", [False, True], ids=["faulty", "mended"])
def test_it_resumes_and_loses_nothing(tmp_path: Path, campaign: Path, mended: bool) -> None:
    old_files, old = files(campaign), state(campaign)
    result = report(tmp_path, *FUZZ) if mended else report(tmp_path, *FUZZ, status=1, RELEASE1_FAULT="1")
    new_files, new = files(campaign), state(campaign)

    assert old_files.items() <= new_files.items()
    assert [path for path in new_files.keys() - old_files.keys() if path.parts[0] == "findings"] == []
    assert new["runs"] == old["runs"] + 1
    assert new["findings"].keys() == old["findings"].keys() == KEYS
    for key, facts in old["findings"].items():
        assert new["findings"][key]["count"] >= facts["count"]
        assert new["findings"][key]["shrunk_from"] == facts["shrunk_from"]
    for op in OPERATORS:
        points = old["timelines"][op]
        assert new["timelines"][op][: len(points)] == points
        assert new["timelines"][op][-1]["cases"] >= points[-1]["cases"] > 0
    assert findings(result).keys() == (set() if mended else KEYS)
    if mended:
        assert new["findings"] == old["findings"]
    else:
        assert_has_keys("fuzz", result)


def test_its_findings_replay(tmp_path: Path, campaign: Path) -> None:
    replay = ["replay", "--kernel", RECORDER, campaign]
    assert findings(report(tmp_path, *replay, status=1, RELEASE1_FAULT="1")).keys() == KEYS
    assert counts(report(tmp_path, *replay)) == (2, 0, 0)


def test_each_input_is_the_same_case(tmp_path: Path, campaign: Path, shown: dict[str, dict]) -> None:
    assert {case["op"] for case in shown.values()} == set(OPERATORS)
    for name, case in shown.items():
        text = run(tmp_path, "quantfuzz", "corpus", "show", campaign / "corpus" / name).stdout
        assert json.loads(text) == case, name


@pytest.mark.parametrize("op", OPERATORS)
def test_the_fuzz_program_runs_each_input(tmp_path: Path, campaign: Path, op: str) -> None:
    inputs = sorted((campaign / "corpus" / op).iterdir())
    on_the_ports = run(tmp_path, f"quantfuzz-fuzz-{op}", *inputs)
    assert on_the_ports.stderr.count("Executed ") == len(inputs) > 0

    # libFuzzer also counts a rejected input as executed, so check in the kernel's log that each one reached
    # it.
    log = tmp_path / "calls.log"
    variables = {"QUANTFUZZ_FUZZ_KERNEL": str(RECORDER), "RELEASE1_LOG": str(log)}
    run(tmp_path, f"quantfuzz-fuzz-{op}", *inputs, **variables)
    assert len(set(log.read_text().splitlines())) == len(inputs)


def test_the_fuzz_program_reads_its_variables(tmp_path: Path, campaign: Path) -> None:
    arguments = ["quantfuzz-fuzz-quantize", "-runs=0", "-error_exitcode=77", campaign / "corpus/quantize"]
    faulty = {"QUANTFUZZ_FUZZ_KERNEL": str(RECORDER), "RELEASE1_FAULT": "1"}
    assert "quantize/value" in run(tmp_path, *arguments, status=77, **faulty).stderr
    run(tmp_path, *arguments, **faulty, QUANTFUZZ_FUZZ_ONLY="y_dtype=int8", QUANTFUZZ_FUZZ_MEANING="0")


def test_merge_and_promote_keep_all(tmp_path: Path, campaign: Path) -> None:
    run(tmp_path, "quantfuzz", "corpus", "merge", "--dir", "merged", campaign)
    assert set(files(campaign).values()) <= set(files(tmp_path / "merged").values())
    run(tmp_path, "quantfuzz", "corpus", "promote", campaign, "--to", "regressions")
    result = report(tmp_path, "replay", "regressions", "--kernel", RECORDER, status=1, RELEASE1_FAULT="1")
    assert findings(result).keys() == KEYS


@pytest.mark.parametrize("op", ["quantize", "antiquant"])
def test_the_mutator_makes_nothing_new_for_an_old_plugin(tmp_path: Path, op: str) -> None:
    """Starts from the current seed corpus, which may hold cases that release 1 lacked."""
    (tmp_path / "corpus").mkdir()
    arguments = ["-runs=4000", "-seed=1", "corpus", ROOT / "corpus/seeds" / op]
    result = run(tmp_path, f"quantfuzz-fuzz-{op}", *arguments, QUANTFUZZ_FUZZ_KERNEL=str(STRICT))
    assert "Done 4000 runs" in result.stderr
