"""The steps that docs/ci.md gives to users, run as GitHub Actions runs them."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
KERNEL = (ROOT / "examples/plugin/my_quantize.c").read_text()


def documented_scripts():
    steps = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
    for first, rest in re.findall(r"^- run: (.*)\n((?:  .*\n)*)", steps, re.MULTILINE):
        yield {"|": textwrap.dedent(rest), ">-": " ".join(rest.split())}.get(first, first)


def run(script, folder):
    environment = {
        "PATH": f"{os.environ['QUANTFUZZ_BIN']}:{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }
    command = ["bash", "-e", "-c", script.replace("--seconds 600", "--seconds 1 --jobs 1")]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def build_kernel(source, folder):
    flags = ["-shared", "-fPIC", f"-I{ROOT}/include", "-xc", "-", "-o", folder / "libmine.so", "-lm"]
    subprocess.run([os.environ["CC"], *flags], input=source, text=True, check=True)


def test_the_steps_pass_in_a_repository_with_no_corpus(tmp_path):
    build_kernel(KERNEL, tmp_path)
    for script in documented_scripts():
        done = run(script, tmp_path)
        assert done.returncode == 0, script + done.stdout + done.stderr
    assert "passed" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(("has_cases", "status"), [(False, 0), (True, 1)])
def test_the_replay_step_fails_only_once_there_is_a_failing_case(tmp_path, has_cases, status):
    build_kernel(KERNEL.replace("nearbyintf", "truncf"), tmp_path)
    (tmp_path / "corpus/regressions").mkdir(parents=True)
    (tmp_path / "corpus/regressions/.gitkeep").touch()
    if has_cases:
        run("quantfuzz check --kernel ./libmine.so --sizes small --seconds 0.3", tmp_path)
        assert run("quantfuzz corpus promote findings", tmp_path).returncode == 0
        shutil.rmtree(tmp_path / "findings")
    [replay] = [script for script in documented_scripts() if "quantfuzz replay" in script]
    assert run(replay, tmp_path).returncode == status
