"""A command that checked nothing, or next to nothing, must not pass."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from accident_tools import BIN, CHECK, FUZZ, PLUGIN, report, run

SIMPLE = "x=float32 scale=float32 offset=none y_dtype=int8 granularity=tensor scale_op=multiply"
SIMPLE += " sqrt_mode=false round_mode=round min_elements=1"


@pytest.mark.parametrize("command", [["check"], ["fuzz"], ["identify"], ["replay", "."]])
def test_an_empty_kernel_name_is_refused(command):
    done = run(*command, "--kernel", "", "--only", "max_elements=4", "--op", "quantize")
    assert done.returncode == 2
    assert "--kernel is empty" in done.stderr


def test_a_known_finding_cannot_hide_every_case():
    result = report(*CHECK, "--seconds", 0.5, "--known", "quantize/crash", habits="aborts")
    assert result["exit"] == 2
    assert "next to nothing was checked" in result["errors"][0]


def test_a_known_finding_that_leaves_most_cases_checked_passes():
    assert report(*CHECK, "--known", "quantize/rounding", habits="ties")["exit"] == 0


def dumped_folder(count):
    """Cases from gen, with right outputs."""
    assert (
        run("gen", "d", "--op", "quantize", "--only", SIMPLE, "--count", count, "--format", "npy").returncode
        == 0
    )
    for x in Path("d").glob("*.x.npy"):
        with np.errstate(all="ignore"):
            product = np.load(x) * np.load(str(x).replace(".x.", ".scale."))
        y = np.clip(np.rint(np.where(np.isnan(product), 0, product)), -128, 127).astype(np.int8)
        np.save(str(x).replace(".x.", ".y."), y)
    assert report("verify", "d")["exit"] == 0
    return sorted(Path("d").glob("*.json"))


def test_verify_notices_lost_case_files():
    for path in dumped_folder(20)[1:]:
        path.unlink()
    result = report("verify", "d")
    assert result["exit"] == 2
    assert "19 of the case files" in result["errors"][0]


def test_verify_judges_an_output_that_is_newer_than_an_unsupported_status():
    case = dumped_folder(3)[0]
    status, y = case.with_suffix(".status"), case.with_suffix(".y.npy")
    status.write_text("unsupported\n")
    np.save(y, np.load(y) ^ 16)
    os.utime(status, (1e9, 1e9))
    assert report("verify", "d")["exit"] == 1
    os.utime(y, (1e8, 1e8))
    assert [report("verify", "d")[key] for key in ("exit", "skipped")] == [0, 1]
    assert "1 of 3 cases were declined" in report("verify", "d", "--strict")["errors"][0]


def test_verify_warns_of_a_refusal_that_is_older_than_the_outputs():
    status = dumped_folder(3)[0].with_suffix(".status")
    status.write_text("refused\n")
    os.utime(status, (1e9, 1e9))
    assert "is older than the outputs" in report("verify", "d")["warnings"][0]


def verify_arrays(x, y, *more):
    np.save("x.npy", x)
    np.save("y.npy", y)
    return report("verify", "--op", "quantize", "--x", "x.npy", "--y", "y.npy", "--scale", 1, *more)


def test_verify_does_not_pass_empty_tensors():
    result = verify_arrays(np.float32([]), np.int8([]))
    assert (result["exit"], result["errors"]) == (2, ["nothing was checked: every tensor is empty"])


def test_a_wholly_saturated_dump_passes_with_a_warning_unless_strict():
    arrays = np.float32([500, -900]), np.int8([127, -128])
    result = verify_arrays(*arrays)
    assert result["exit"] == 0
    assert "every element was saturated" in result["warnings"][0]
    assert verify_arrays(*arrays, "--strict")["exit"] == 2


def test_replay_says_that_a_finding_was_in_another_kernel():
    assert run(*CHECK, habits="ties").returncode == 1
    done = run("replay", "findings")
    assert done.returncode == 0
    assert "libaccident_plugin.so', which did not run" in done.stderr
    assert run("replay", "findings", "--strict").returncode == 2
    assert run("replay", "findings", "--strict", "--kernel", PLUGIN).returncode == 0


def test_a_slow_first_call_does_not_use_up_the_time():
    result = report(*CHECK, "--seconds", 0.5, habits="warms_up")
    assert result["exit"] == 0
    assert result["passed"] >= 10


def test_a_short_run_says_what_it_left_out_and_fails_if_strict():
    done = run(*CHECK, "--seconds", 0.1, habits="slow")
    assert done.returncode == 0
    (line,) = [each for each in done.stdout.splitlines() if "% of the way through the directed cases" in each]
    assert "not reached" in line
    assert "float16" not in line
    assert "directed cases ran" in report(*CHECK, "--seconds", 0.1, "--strict", habits="slow")["errors"][0]


def test_a_whole_run_is_strict_enough_and_misses_nothing_that_the_kernel_claims():
    result = report(*CHECK, "--strict")
    assert result["exit"] == 0
    assert [result["operators"][0][key] for key in ("directed_share", "not_reached")] == [1, []]


def test_a_flaky_finding_fails_on_replay():
    finding = report(*CHECK, habits="flaky")["keys"]["quantize/nondeterministic"]
    for _ in range(3):
        assert run("replay", "--kernel", PLUGIN, finding["file"], habits="flaky").returncode == 1
    assert run("replay", "--kernel", PLUGIN, finding["file"]).returncode == 0


def test_a_sanitizers_crash_fails_through_corpus_show_and_replay():
    crashed = run(
        "-runs=1000000", "-seed=1", prefix=["sh", "-c", f'exec "{BIN}/faulty_fuzzer" "$@"'], FAULTS="heap"
    )
    assert crashed.returncode != 0
    Path("finding.json").write_text(run("corpus", "show", *Path().glob("crash-*")).stdout)
    replay = ["replay", "finding.json", "--kernel"]
    assert run(*replay, BIN.parent / "lib/libfaulty_plugin_instrumented.so", FAULTS="heap").returncode == 1
    plain = report(*replay, BIN.parent / "lib/libfaulty_plugin.so", FAULTS="heap")
    assert "may fail only under a sanitizer" in plain["warnings"][0]


def test_a_kernel_that_declines_most_signatures_is_checked_like_one_that_declares_its_own():
    declared = report(*CHECK)
    done = run(*CHECK, "--strict", "--json-file", "report.json", habits="undeclared")
    assert done.returncode == 0
    assert all(each in done.stdout for each in ("declined", "y_dtype=int8", "only float32 to int8"))
    assert json.loads(Path("report.json").read_text())["passed"] >= declared["passed"]


def test_a_fault_in_a_large_case_shows_although_the_kernel_declines_most_others():
    result = report("check", "--kernel", PLUGIN, habits="undeclared multiples late_bug")
    assert result["exit"] == 1
    assert "row_multiple=32" in result["operators"][0]["declined"]["takes_only"]


def test_fuzzing_learns_what_a_kernel_declines():
    for seconds in (1, 2, 4, 8, 16):
        result = report(*FUZZ, "--seconds", seconds, habits="undeclared")
        if result["passed"] > result["skipped"]:
            break
    assert result["exit"] == 0
    assert result["passed"] > result["skipped"] > 0


def test_declining_a_call_that_was_taken_before_is_no_pass():
    result = report(*CHECK, habits="tires")
    assert result["exit"] == 2
    assert "declined a call that it took at another time" in result["errors"][0]


def test_declining_by_value_passes_in_words_unless_strict():
    done = run(*CHECK, habits="picky")
    assert done.returncode == 0
    assert all(each in done.stdout for each in ("declined", "NaN in x", "no NaN, please"))
    assert run(*CHECK, "--strict", habits="picky").returncode == 2


def test_a_declined_call_must_not_write_out_of_bounds():
    result = report(*CHECK, "--seconds", 0.3, habits="undeclared scribbles")
    assert "declined" in result["keys"]["quantize/out_of_bounds_write"]["lines"][0]
