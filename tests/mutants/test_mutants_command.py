"""quantfuzz-mutants, as a user runs it."""

import json
import os
import statistics
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ["QUANTFUZZ_BIN"])


def run(*arguments):
    return subprocess.run(
        [BIN / "quantfuzz-mutants", *arguments], capture_output=True, text=True, check=False
    )


def test_check_kills_every_mutant_and_spares_every_control():
    done = run("--json")
    matrix = json.loads(done.stdout)
    assert [each["name"] for each in matrix["mutants"] if not each["killed"]] == []
    assert [each for each in matrix["controls"] if each["alarms"]] == []
    assert len(matrix["mutants"]) >= 60
    assert len(matrix["controls"]) >= 8
    assert all(each["cases"] > 1000 for each in matrix["controls"])
    assert statistics.median(each["shrunk_elements"] for each in matrix["mutants"]) <= 4
    assert done.returncode == 0


def test_every_method_finds_a_blatant_fault():
    done = run("--full", "--only", "nibbles_swapped", "--seeds", "2", "--seconds", "20", "--json")
    methods = json.loads(done.stdout)["full"]["methods"]
    assert len(methods) == 5
    assert all(method["kills_by_seed"] == [1, 1] for method in methods)


def test_a_crash_is_a_kill_and_running_out_of_time_is_not():
    only = ["--full", "--only", "divides_by_token_count", "--seeds", "1", "--json"]
    for method, seconds, kills in [("usual", "0.05", 0), ("fuzz_meaning", "20", 1)]:
        done = run(*only, "--methods", method, "--seconds", seconds)
        assert json.loads(done.stdout)["full"]["methods"][0]["kills_by_seed"] == [kills]


def test_a_saved_case_fails_on_its_mutant_as_a_plugin(tmp_path):
    assert run("--only", "reciprocal", "--save", tmp_path).returncode == 0
    replay = [BIN / "quantfuzz", "replay", "--kernel", BIN.parent / "lib/libquantfuzz_mutant.so", tmp_path]
    for kernel, status in [("reciprocal", 1), ("in_double", 0), ("no_such_kernel", 2)]:
        env = os.environ | {"QUANTFUZZ_MUTANT": kernel}
        assert (
            subprocess.run(replay, env=env, cwd=tmp_path, capture_output=True, check=False).returncode
            == status
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--only", "nothing"], "'nothing' is no mutant"),
        (["--only", "count_32_bits"], "needs --huge"),
        (["--seconds", "1"], "--full"),
        (["--full", "--methods", "luck"], "luck"),
        (["--only", "reciprocal", "--save", "/dev/null/cases"], "/dev/null/cases"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    done = run(*arguments)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("mutant", "kind", "cause"),
    [
        ("reciprocal", "rounding", "reciprocal"),
        ("fused_multiply_add", "rounding", "fused"),
        ("symmetric_lower_bound", "saturation", "symmetric"),
        ("wraps_in_int16", "saturation", "int16"),
        ("int8_offset_unsigned", "value", "signedness"),
        ("nibbles_swapped", "indexing", "nibbles"),
        ("int32_offset_narrowed", "value", "int16"),
        ("top_exponent_overflows", "value", None),
    ],
)
def test_one_fault_is_one_finding_with_its_cause_or_none(tmp_path, mutant, kind, cause):
    check = [BIN / "quantfuzz", "check", "--kernel", BIN.parent / "lib/libquantfuzz_mutant.so", "--json"]
    small = ["--sizes", "small", "--only", "max_elements=600"]
    env = {"QUANTFUZZ_MUTANT": mutant}
    done = subprocess.run(check + small, env=env, cwd=tmp_path, capture_output=True, check=False)
    (finding,) = json.loads(done.stdout)["findings"]
    assert finding["kind"] == kind
    assert cause in finding["fits"][-1] if cause else finding["fits"] == []
