"""Limits, signals and a kernel's side effects do not lose a run's results or leave false ones."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from accident_tools import BIN, CHECK, FUZZ, PLUGIN, report, run, under_ulimit


@pytest.mark.parametrize("command", [CHECK, FUZZ], ids=["check", "fuzz"])
def test_a_kernels_child_does_not_outlive_the_command(command):
    # The child sleeps for longer than run() waits for the pipes to close.
    assert run(*command, "--seconds", 0.3, habits="forks").returncode == 0


def test_a_kernel_that_changes_folder_does_not_lose_the_corpus():
    assert report(*FUZZ, "--seconds", 0.5, habits="wanders")["exit"] == 0
    assert any(Path("campaign/corpus/quantize").iterdir())


def test_a_corpus_folder_that_cannot_be_written_is_an_error():
    Path("campaign/corpus").mkdir(parents=True)
    Path("campaign/corpus/quantize").symlink_to("/proc/self")  # Not even root can write there.
    result = report(*FUZZ, "--seconds", 0.3)
    assert result["exit"] == 2
    assert "cannot keep inputs" in result["errors"][0]


@pytest.mark.parametrize("limit", [("-f", 0), ("-f", 8), *(("-v", 1000 * mb) for mb in (40, 80, 160, 320))])
@pytest.mark.parametrize("kernel", [[], ["--kernel", PLUGIN]], ids=["ports", "plugin"])
def test_a_resource_limit_is_no_finding_and_leaves_no_older_report(limit, kernel):
    Path("report.json").write_text('{"ok": true, "old": true}')
    arguments = ["check", *kernel, "--op", "quantize", "--seconds", 0.3, "--json-file", "report.json"]
    done = run(*arguments, prefix=under_ulimit(*limit))
    assert done.returncode in (0, 2), done.stdout + done.stderr
    assert done.returncode == 0 or "ulimit" in done.stderr or "too large" in done.stderr, done.stderr
    if Path("report.json").exists():
        saved = json.loads(Path("report.json").read_text())
        assert (saved["ok"], "old" in saved) == (done.returncode == 0, False)


def test_two_signals_at_once_are_one_request_to_stop():
    command = [BIN / "quantfuzz", *map(str, CHECK), "--seconds", "100", "--json-file", "report.json"]
    with subprocess.Popen(
        command, env=os.environ | {"HABITS": "warms_up"}, stderr=subprocess.PIPE
    ) as process:
        process.stderr.readline()
        for _ in range(3):
            process.send_signal(signal.SIGTERM)
            time.sleep(0.002)
    assert process.returncode == 130
    assert json.loads(Path("report.json").read_text())["interrupted"]


def test_a_key_that_fails_again_is_not_called_mended():
    assert "quantize/rounding" in report(*FUZZ, "--seconds", 1, habits="ties")["keys"]
    (path,) = Path("campaign/findings").iterdir()
    saved = json.loads(path.read_text())
    saved["inputs"]["x"] = {"dtype": "float32", "shape": [1], "values": [0]}
    del saved["expect"]
    path.write_text(json.dumps(saved))
    again = report(*FUZZ, "--seconds", 1, habits="ties")
    assert "quantize/rounding" in again["keys"]
    assert "no longer failing" not in again["facts"]
    assert "no longer failing" in report(*FUZZ, "--seconds", 0.3)["facts"]


def test_only_the_job_summary_is_appended_to():
    for name in "summary.md", "other.md":
        Path(name).write_text("An earlier step\n")
        done = run(
            *CHECK, "--seconds", 0.1, "--markdown", name, GITHUB_STEP_SUMMARY=str(Path.cwd() / "summary.md")
        )
        assert done.returncode == 0
        assert "quantize" in Path(name).read_text()
    assert Path("summary.md").read_text().startswith("An earlier step\n")
    assert "An earlier step" not in Path("other.md").read_text()


def test_a_folder_is_synced_after_a_rename():
    library = BIN.parent / "lib/libsync_logger.so"
    run(*CHECK, "--seconds", 0.1, "--json-file", "out/report.json", LD_PRELOAD=str(library))
    assert Path("synced.txt").read_text().splitlines()[-1] == str(Path.cwd() / "out")


def test_shrinking_a_flaky_kernel_that_warms_up_ends_with_the_run():
    result = report(*FUZZ, "--seconds", 1, habits="flaky warms_up", STARTS=str(Path.cwd() / "starts.txt"))
    assert list(result["keys"]) == ["quantize/nondeterministic"]
    assert len(Path("starts.txt").read_text()) <= 12


def test_a_report_does_not_replace_an_input():
    Path("r.json").write_text('{"base": "onnx"}')
    done = run(*CHECK, "--recipe", "r.json", "--json-file=./r.json")
    assert (done.returncode, Path("r.json").read_text()) == (2, '{"base": "onnx"}')


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-", "2> >(true)"])
def test_a_log_that_cannot_be_written_does_not_end_the_run(redirection):
    done = run(
        *CHECK, "--seconds", 0.2, habits="ties", prefix=["bash", "-c", f'exec "$@" {redirection}', "bash"]
    )
    assert done.returncode == 1


def test_gen_removes_what_a_killed_run_left():
    Path("d/.quantfuzz-a1b2c3").mkdir(parents=True)
    assert run("gen", "d", "--op", "quantize", "--count", 1).returncode == 0
    assert not list(Path("d").glob(".*"))
