"""A correct kernel with unusual habits passes, and a wrong one gets a true account of its fault."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from accident_tools import BIN, CHECK, FUZZ, PLUGIN, report, run, under_ulimit


def assert_passes(result):
    assert (result["exit"], result["findings"], result["errors"]) == (0, [], [])
    assert result["passed"] > 0


def test_the_fuzzers_alarm_does_not_wake_a_sleeping_kernel():
    assert_passes(report(*FUZZ, "--seconds", 2.5, "--timeout", 1, habits="naps"))


def test_a_kernel_may_hold_gigabytes():
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < 6 << 30:
        pytest.skip("needs 6 GiB")
    assert_passes(report(*FUZZ, "--seconds", 3, "--timeout", 30, habits="hoards"))


def test_a_full_log_is_not_the_kernels_fault():
    assert_passes(report(*FUZZ, "--seconds", 1, habits="chatters", prefix=under_ulimit("-f", 2048)))


def test_a_warm_up_may_take_longer_than_the_timeout():
    assert_passes(report(*CHECK, "--timeout", 0.5, "--only", "max_elements=64", habits="warms_up"))


def test_a_warm_up_that_is_too_long_ends_the_run_and_names_the_flag():
    result = report(*CHECK, "--timeout", 0.05, habits="warms_up")
    assert "--timeout" in result["keys"]["quantize/hang"]["lines"][0]
    assert result["failed"] < 20


@pytest.mark.parametrize("command", [CHECK, [*FUZZ, "--seconds", 1]], ids=["check", "fuzz"])
def test_a_length_cached_from_the_first_call_is_history_and_replays(command):
    result = report(*command, habits="caches")
    assert list(result["keys"]) == ["quantize/history"]
    file = result["findings"][0]["file"]
    assert run("replay", "--kernel", PLUGIN, file, habits="caches").returncode == 1


def test_wrong_elements_are_counted_within_their_own_output():
    np.save("x.npy", np.arange(1, 193, dtype=np.float32).reshape(3, 64))
    np.save("y.npy", np.zeros((3, 64), np.int8))
    np.save("s.npy", np.float32([1, 2, 3]))
    result = report("verify", "--op", "per_token_quant", "--x", "x.npy", "--y", "y.npy", "--y-scale", "s.npy")
    assert "per_token_quant/scale" in result["keys"]
    for finding in result["findings"]:
        assert finding["map"]["wrong"] <= np.prod(finding["map"]["shape"])
    assert result["keys"]["per_token_quant/scale"]["map"]["shape"] == [3]


def test_a_wrong_element_in_a_group_comes_with_the_group_index():
    np.save("x.npy", np.ones((2, 2), np.float32))
    np.save("s.npy", np.float32([[1, 1], [2, 2], [3, 3]]))
    np.save("y.npy", np.int8([[1, 1], [2, 2]]))
    tensors = ["--x", "x.npy", "--scale", "s.npy", "--y", "y.npy", "--group-index", "1,1,2"]
    assert "group_index" in run("verify", "--op", "group_quant", *tensors).stdout


def test_only_tensors_of_the_call_are_called_misaligned():
    report(*CHECK, habits="ties")
    (path,) = Path("findings").iterdir()
    path.write_text(path.read_text().replace("{", '{"placement": {"gaps": {"offset": 1, "x": 1}},', 1))
    done = run("replay", "--kernel", PLUGIN, path, habits="ties")
    assert "x misaligned" in done.stdout
    assert "offset misaligned" not in done.stdout


@pytest.mark.parametrize("folder", ["a\tb", "-dash", "caf\udce9", "it's $HOME", "\x1b[31mred"])
def test_the_printed_command_replays_from_any_folder(folder):
    done = run(*CHECK, f"--findings={folder}", "--only", "max_elements=64", habits="ties")
    assert "\x1b" not in done.stdout + done.stderr
    command = "quantfuzz replay" + done.stdout.partition("quantfuzz replay")[2].splitlines()[0]
    variables = os.environ | {"HABITS": "ties", "PATH": f"{BIN}:{os.environ['PATH']}"}
    assert subprocess.run(["sh", "-c", command], env=variables, capture_output=True).returncode == 1


def test_gen_and_corpus_spell_out_control_characters():
    generated = run("gen", "\x1b[2Jd", "--op", "quantize", "--count", 30)
    merged = run("corpus", "merge", "--dir", "\x1b[2Jc", "\x1b[2Jd")
    for done in generated, merged:
        assert done.returncode == 0
        assert "\x1b" not in done.stdout + done.stderr


def test_a_device_that_a_fuzzer_holds_does_not_change_the_finding():
    result = report(*FUZZ, "--seconds", 1, habits="exclusive ties", DEVICE=str(Path.cwd()))
    assert list(result["keys"]) == ["quantize/rounding"]


def test_identify_finds_the_rank_that_a_kernel_takes():
    assert report("identify", "--kernel", PLUGIN, habits="vectors")["exit"] == 0


def test_a_filter_is_shown_only_if_it_describes_what_was_declined():
    done = run(*CHECK, "--seconds", 0.5, habits="eights")
    assert "cases that no filter describes" in done.stdout
    assert "took only" not in done.stdout
