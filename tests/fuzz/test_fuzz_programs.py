"""The fuzz programs as plain libFuzzer binaries."""

import json
from pathlib import Path

import pytest
from fuzz_support import MUTANTS, OPERATORS, ROOT, quantfuzz, run

QUIET = ["-seed=1", "-print_funcs=0"]


def test_group_quant_reaches_every_trap_and_size_from_an_empty_corpus(tmp_path: Path) -> None:
    result = run(tmp_path, "quantfuzz-fuzz-group_quant", *QUIET, "-runs=10000", ".")
    assert result.returncode == 0, result.stderr
    cases = [json.loads(quantfuzz(tmp_path, "corpus", "show", file).stdout) for file in tmp_path.iterdir()]
    traps = {case.get("expect", {}).get("trap") for case in cases}
    assert traps >= {
        "no_groups",
        "group_index_negative",
        "group_index_exceeds_rows",
        "group_index_decreasing",
        "group_index_last_mismatch",
    }
    valid = [case["inputs"] for case in cases if "trap" not in case.get("expect", {})]
    assert {inputs["group_index"]["dtype"] for inputs in valid} == {"int32", "int64"}
    assert any(inputs["group_index"]["shape"][0] > 256 for inputs in valid)
    assert any(inputs["x"]["shape"][0] > 0 and inputs["x"]["shape"][1] > 8192 for inputs in valid)


@pytest.mark.parametrize("op", OPERATORS)
def test_seed_corpus_passes(tmp_path: Path, op: str) -> None:
    seeds = sorted((ROOT / "corpus/seeds" / op).iterdir())
    assert len(seeds) >= 10
    for seed in seeds:
        assert json.loads(quantfuzz(tmp_path, "corpus", "show", seed).stdout)["op"] == op
    result = run(tmp_path, f"quantfuzz-fuzz-{op}", *seeds)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Executed ") == len(seeds)


def test_a_mismatch_prints_the_finding_and_aborts(tmp_path: Path) -> None:
    mutant = {"QUANTFUZZ_MUTANT": "int4_clamps_before_rounding", "QUANTFUZZ_FUZZ_KERNEL": str(MUTANTS)}
    result = run(
        tmp_path, "quantfuzz-fuzz-group_quant", *QUIET, "-runs=100000", **mutant, ASAN_OPTIONS="symbolize=0"
    )
    assert result.returncode != 0
    assert "FAIL group_quant/" in result.stderr
    (crash,) = tmp_path.glob("crash-*")
    (tmp_path / "case.json").write_text(quantfuzz(tmp_path, "corpus", "show", crash).stdout)
    assert quantfuzz(tmp_path, "replay", "--kernel", MUTANTS, "case.json", **mutant).returncode == 1
    assert quantfuzz(tmp_path, "replay", "case.json").returncode == 0


def test_a_users_source_is_linked_in_and_sanitized(tmp_path: Path) -> None:
    assert run(tmp_path, "faulty_fuzzer", *QUIET, "-runs=2000").returncode == 0
    result = run(tmp_path, "faulty_fuzzer", *QUIET, "-runs=100000", FAULTS="heap", ASAN_OPTIONS="symbolize=0")
    assert result.returncode != 0
    assert "heap-buffer-overflow" in result.stderr


def test_a_trap_on_invalid_input_is_a_refusal(tmp_path: Path) -> None:
    result = run(tmp_path, "trapping_fuzzer", *QUIET, "-runs=500")
    assert result.returncode == 0, result.stderr


def test_the_meaning_variable_of_release_1_changes_nothing(tmp_path: Path) -> None:
    def features(meaning: str) -> int:
        log = run(tmp_path, "faulty_fuzzer", *QUIET, "-runs=1000", QUANTFUZZ_FUZZ_MEANING=meaning).stderr
        return int(log.rsplit(" ft: ", 1)[1].split()[0])

    assert features("1") == features("0") > 0


def test_a_wrong_setting_is_named(tmp_path: Path) -> None:
    result = run(tmp_path, "quantfuzz-fuzz-quantize", "-runs=1", QUANTFUZZ_FUZZ_ONLY="x=float99")
    assert result.returncode == 2
    assert "float99" in result.stderr
