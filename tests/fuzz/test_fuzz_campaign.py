"""`quantfuzz fuzz` finds faults, folds them, and saves cases on which replay fails."""

import json
import math
import shutil
from pathlib import Path

import pytest
from fuzz_support import (
    BIN,
    INSTRUMENTED,
    MUTANTS,
    OPERATORS,
    PLUGIN,
    fuzz_arguments,
    fuzz_until,
    quantfuzz,
    report,
    run,
)

TWO_KEYS = {"quantize/rounding", "quantize/saturation"}


def test_two_faults_give_two_findings_that_guard_against_their_return(tmp_path: Path) -> None:
    result = fuzz_until(TWO_KEYS, tmp_path, PLUGIN, jobs=2, FAULTS="ties wraps")
    assert result["exit"] == 1
    assert result["keys"].keys() == TWO_KEYS
    assert result["failed"] > 2
    assert len(list((tmp_path / "campaign/findings").iterdir())) == 2

    assert quantfuzz(tmp_path, "corpus", "promote", "campaign").returncode == 0
    assert len(list((tmp_path / "corpus/regressions/quantize").iterdir())) == 2
    replay = ["replay", "--kernel", PLUGIN, "corpus/regressions"]
    assert report(tmp_path, *replay, FAULTS="ties wraps")["keys"].keys() == TWO_KEYS
    assert report(tmp_path, *replay, FAULTS="wraps")["keys"].keys() == {"quantize/saturation"}
    mended = report(tmp_path, *replay)
    assert (mended["exit"], mended["passed"]) == (0, 2)
    assert report(tmp_path, *fuzz_arguments(PLUGIN, 0.1))["exit"] == 0


@pytest.mark.parametrize("only", ["x=float32 y_dtype=uint8", "x=bfloat16 y_dtype=int8"])
def test_those_faults_show_in_several_dtypes(tmp_path: Path, only: str) -> None:
    assert (
        fuzz_until(TWO_KEYS, tmp_path, PLUGIN, "--only", only, FAULTS="ties wraps")["keys"].keys() == TWO_KEYS
    )


@pytest.mark.parametrize(
    ("mutant", "kind", "most_elements"),
    [
        ("adds_half", "rounding", 8),
        ("masked_store_rewrites", "out_of_bounds_write", math.inf),
        ("no_trap_decreasing", "missing_trap", 8),
    ],
)
def test_planted_faults_in_group_quant(tmp_path: Path, mutant: str, kind: str, most_elements: float) -> None:
    key = f"group_quant/{kind}"
    file = tmp_path / fuzz_until({key}, tmp_path, MUTANTS, QUANTFUZZ_MUTANT=mutant)["keys"][key]["file"]
    assert math.prod(json.loads(file.read_text())["inputs"]["x"]["shape"]) <= most_elements
    assert key in report(tmp_path, "replay", "--kernel", MUTANTS, file, QUANTFUZZ_MUTANT=mutant)["keys"]
    assert report(tmp_path, "replay", file)["exit"] == 0


@pytest.mark.parametrize(
    ("kernel", "faults", "kinds"),
    [
        (PLUGIN, "abort ties", {"crash", "rounding"}),
        (PLUGIN, "crowded ties", {"crash", "rounding"}),
        (PLUGIN, "hang ties", {"hang", "rounding"}),
        (PLUGIN, "lazy hang ties", {"hang", "rounding"}),
        (PLUGIN, "stale", {"history"}),
        (INSTRUMENTED, "heap", {"crash"}),
        (INSTRUMENTED, "overflow", {"crash"}),
    ],
)
def test_every_way_to_fail_is_saved_and_replays(
    tmp_path: Path, kernel: Path, faults: str, kinds: set[str]
) -> None:
    keys = {f"quantize/{kind}" for kind in kinds}
    flags = ["--timeout", 1] if "hang" in faults else []
    assert fuzz_until(keys, tmp_path, kernel, *flags, FAULTS=faults)["keys"].keys() == keys
    replay = ["replay", "--kernel", kernel, *flags, "campaign"]
    assert report(tmp_path, *replay, FAULTS=faults, ASAN_OPTIONS="symbolize=0")["keys"].keys() == keys
    assert report(tmp_path, *replay)["exit"] == 0
    for file in (tmp_path / "campaign/findings").iterdir():
        assert json.loads(file.read_text()).get("sanitize", False) == (kernel == INSTRUMENTED)


def test_known_findings_are_reported_and_pass(tmp_path: Path) -> None:
    fuzz_until(TWO_KEYS, tmp_path, PLUGIN, FAULTS="ties wraps")
    (tmp_path / "known.txt").write_text("# accepted\nquantize/rounding  # ties away\n")
    arguments = [*fuzz_arguments(PLUGIN, 0.1), "--known", "known.txt"]
    assert report(tmp_path, *arguments, FAULTS="ties wraps")["exit"] == 1
    result = report(tmp_path, *arguments, "--known", "quantize/saturation", FAULTS="ties wraps")
    assert result["exit"] == 0
    assert [each["known"] for each in result["findings"]] == [True, True]
    misspelt = quantfuzz(tmp_path, *arguments, "--known", "quantize/roundnig")
    assert misspelt.returncode == 2
    assert "quantize/roundnig" in misspelt.stderr


def test_the_ports_pass_and_a_second_run_goes_on_from_the_first(tmp_path: Path) -> None:
    folder = tmp_path / "it's a $folder"
    first = report(tmp_path, "fuzz", "--seconds", 1, "--jobs", 1, "--dir", folder)
    assert (first["exit"], first["failed"]) == (0, 0), first["errors"]
    before = json.loads((folder / "campaign.state").read_text())
    assert before["timelines"].keys() == set(OPERATORS)

    second = report(tmp_path, "fuzz", "--seconds", 0.3, "--jobs", 1, "--dir", folder, "--op", "antiquant")
    after = json.loads((folder / "campaign.state").read_text())
    assert after["runs"] == 2
    old, new = (state["timelines"]["antiquant"][-1] for state in (before, after))
    assert new["cases"] == old["cases"] + second["passed"]
    assert new["features"] >= old["features"] > 0
    assert after["timelines"]["quantize"] == before["timelines"]["quantize"]


def test_regressions_seed_the_fuzzer(tmp_path: Path) -> None:
    case = {
        "format": 1,
        "op": "quantize",
        "attrs": {"y_dtype": "int8", "scale_op": "multiply"},
        "inputs": {
            "x": {"dtype": "float32", "shape": [3, 1, 7, 1, 11], "repeat": [0.5]},
            "scale": {"dtype": "float32", "shape": [], "values": [1]},
        },
    }
    (tmp_path / "corpus/regressions").mkdir(parents=True)
    (tmp_path / "corpus/regressions/tie.json").write_text(json.dumps(case))
    only = "rank=5 min_elements=231 max_elements=231"
    fuzz = ["fuzz", "--kernel", PLUGIN, "--seconds", 0.1, "--jobs", 1, "--only", only]
    assert report(tmp_path, *fuzz, FAULTS="ties")["keys"].keys() == {"quantize/rounding"}
    state = json.loads((tmp_path / "campaign/campaign.state").read_text())
    assert state["findings"]["quantize/rounding"]["shrunk_from"] == [3, 1, 7, 1, 11]


def test_the_programs_are_found_beside_the_command(tmp_path: Path) -> None:
    installed = tmp_path / "my tools/bin"
    installed.mkdir(parents=True)
    fuzz = [str(installed / "quantfuzz"), "fuzz", "--op", "antiquant", "--seconds", "0.1", "--jobs", "1"]
    shutil.copy(BIN / "quantfuzz", installed)
    for program in ["quantfuzz-sanitized", "quantfuzz-fuzz"]:
        result = run(tmp_path, *fuzz)
        assert result.returncode == 2
        assert str(installed / program) in result.stderr
        shutil.copy(BIN / program, installed)
    assert run(tmp_path, *fuzz).returncode == 0


def test_a_run_that_can_check_nothing_is_an_error(tmp_path: Path) -> None:
    result = quantfuzz(tmp_path, *fuzz_arguments(PLUGIN, 1), "--only", "x=float16")
    assert result.returncode == 2
    assert "no case fits" in result.stderr
