"""list, check and replay, as a user runs them."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["QUANTFUZZ_BIN"]) / "quantfuzz"
CASE = {
    "format": 1,
    "op": "group_quant",
    "attrs": {"y_dtype": "int8"},
    "inputs": {
        "x": {"dtype": "float16", "shape": [2, 2], "values": [0.5, "-inf", "nan", "0x3c01"]},
        "scale": {"dtype": "float32", "shape": [1, 2], "repeat": [1]},
        "group_index": {"dtype": "int32", "shape": [1], "hex": "02000000"},
    },
    "expect": {"y": {"dtype": "int8", "shape": [2, 2], "values": [0, -128, 0, 1]}},
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, **options):
    done = subprocess.run(
        [PROGRAM, *arguments, "--json"], capture_output=True, text=True, env={}, check=False, **options
    )
    return done.returncode, json.loads(done.stdout)


def write(name, **changes):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(CASE | changes))


def test_list():
    status, listing = run("list")
    assert status == 0
    released = ["group_quant", "quantize", "ascend_quant", "per_token_quant", "antiquant"]
    assert [each["name"] for each in listing["operators"][:5]] == released
    assert {"ascend", "ascend-device", "onnx", "torch"} <= set(listing["recipes"])
    assert any(target["runnable"] for target in listing["targets"])


def test_check_passes_the_ports_and_reaches_every_trap_and_shape():
    status, report = run("check")
    assert (status, report["failed"], report["skipped"]) == (0, 0, 0)
    for summary in report["operators"]:
        assert all(count > 0 for group in summary["reach"].values() for count in group.values()), summary


def test_a_seed_means_the_same_cases():
    def elements(seed):
        return run("check", "--op", "per_token_quant", "--only", "max_elements=200", "--seed", seed)[1][
            "operators"
        ][0]["elements"]

    assert elements("7") == elements("7") != elements("8")


def test_a_finding_is_saved_and_its_command_replays_it():
    status, report = run("check", "--op", "ascend_quant", "--recipe", "onnx", "--only", "max_elements=100")
    assert status == 1
    finding = next(each for each in report["findings"] if each["key"] == "ascend_quant/rounding")
    assert run(*finding["replay"].split()[1:])[0] == 1
    assert run("replay", finding["file"])[0] == 0


def test_replay_finds_files_at_any_depth():
    write("a b/c/one.json")
    write("a b/two.json")
    status, report = run("replay", "a b")
    assert (status, report["passed"]) == (0, 2)


@pytest.mark.parametrize(
    "expect", [{"y": CASE["expect"]["y"] | {"values": [1, -128, 0, 1]}}, {"trap": "no_groups"}]
)
def test_a_wrong_expect_is_a_finding(expect):
    write("case.json", expect=expect)
    status, report = run("replay", "case.json")
    assert (status, report["failed"], report["findings"][0]["key"]) == (1, 1, "group_quant/expect")


def test_an_unreadable_file_is_named_and_the_others_still_run():
    write("cases/good.json")
    Path("cases/cut.json").write_text(json.dumps(CASE)[:50])
    status, report = run("replay", "cases", "absent.json")
    assert (status, report["passed"]) == (2, 1)
    assert "cut.json" in report["errors"][0]
    assert "absent.json" in report["errors"][1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["replay", "."], "no case files"),
        (["check", "--op", "quantise"], "unknown operator"),
        (["check", "--seconds", "-1"], "positive"),
        (["check", "--seed", "x"], "integer"),
        (["check", "--target", "Z80"], "no target"),
        (["check", "--only", "colour=red"], "unknown key"),
        (["check", "--only", "x=int64"], "nothing was checked"),
        (["check", "--recipe", "tensorflow"], "neither a file"),
    ],
)
def test_bad_usage(arguments, cause):
    status, report = run(*arguments)
    assert status == 2
    assert cause in report["errors"][0]


def test_ctrl_c_still_reports():
    with subprocess.Popen(
        [PROGRAM, "check", "--seconds", "600", "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert b"seed" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["interrupted"]) == (130, True)


def test_a_large_case_takes_no_more_memory_than_its_tensors():
    rows, columns = 70_000, 1_024
    inputs = {"x": {"dtype": "float16", "shape": [rows, columns], "repeat": [1, -2.5, 7]}}
    write("large.json", op="per_token_quant", inputs=inputs, expect=None)
    target = next(each["name"] for each in run("list")[1]["targets"] if each["runnable"])
    child = os.posix_spawn(PROGRAM, [PROGRAM, "replay", "large.json", "--target", target], {})
    _, status, usage = os.wait4(child, 0)
    assert status == 0
    assert usage.ru_maxrss * 1024 < rows * (3 * columns + 4) + (64 << 20)


def test_linked_folders_are_replayed_once(tmp_path):
    write("real/case.json")
    Path("top").mkdir()
    Path("top/link").symlink_to(tmp_path / "real")
    Path("real/loop").symlink_to(tmp_path / "top")
    assert run("replay", "top")[1]["passed"] == 1


def test_output_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [PROGRAM, "list"], stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (result.returncode, "cannot write" in result.stderr) == (2, True)


def test_a_sanitizers_finding_does_not_stop_a_build_without_them():
    write("case.json", sanitize=True)
    alone = shutil.copy(PROGRAM, "./quantfuzz")
    result = subprocess.run([alone, "replay", "case.json"], capture_output=True, text=True, check=False)
    assert (result.returncode, "case.json may fail only under a sanitizer" in result.stderr) == (0, True)


def test_replay_says_that_it_leaves_a_dumps_outputs_to_verify():
    write("dump.json", outputs=CASE["expect"])
    assert "`quantfuzz verify` does that" in json.dumps(run("replay", "dump.json")[1])


def test_identify_replaces_nothing_but_a_recipe():
    write("case.json")
    status, report = run(
        "identify", "--op", "group_quant", "--only", "x=float32 y_dtype=int8", "--save", "case.json"
    )
    assert (status, report["errors"]) == (2, ["case.json exists and is no recipe, so nothing was saved"])
    assert json.loads(Path("case.json").read_text()) == CASE


def test_a_known_finding_does_not_fail_a_check():
    Path("known.txt").write_text("ascend_quant/rounding  # by design\r\n", encoding="utf-8-sig")
    only = "max_elements=100 data=ordinary"
    status, report = run(
        "check", "--op", "ascend_quant", "--recipe", "onnx", "--only", only, "--known", "known.txt"
    )
    assert (status, [finding["known"] for finding in report["findings"]]) == (0, [True])


def test_a_piped_recipe_serves_every_kernel():
    quick = ["--only", "max_elements=16", "--sizes", "small", "--seconds", "0.5"]
    status, report = run("check", "--recipe", "/dev/stdin", *quick, input='{"base": "ascend-device"}')
    assert (status, report["errors"]) == (0, [])
