"""ClusterFuzzLite's rules that can be tested in seconds. `./run cflite` makes the service's whole build."""

import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["QUANTFUZZ_BIN"]).parent
CMAKE = Path(os.environ["QUANTFUZZ_CMAKE"])
WORKFLOWS = [
    path for path in sorted((ROOT / ".github/workflows").iterdir()) if "/run_fuzzers@" in path.read_text()
]
VIRTUAL_CALL = """
struct Base { virtual int value() { return 0; } };
int main() { static Base object; Base* volatile pointer = &object; return pointer->value(); }
"""
CONFIGURE = """
set -eu
source .clusterfuzzlite/flags.sh
use_service_flags undefined
export CC=$1 CXX=$2
source .clusterfuzzlite/steps.sh
options+=("${@:3}")
configure_fuzzers "$WORK" >&2
echo "${instrumented[*]}"
"""


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_harness_has_no_direct_call_to_address_sanitizer():
    archives = [BUILD / "harness/libquantfuzz_harness.a", BUILD / "fuzz/libquantfuzz_fuzzer.a"]
    relocations = re.findall(r"(R_\w+)\s+(__asan\w+)", output_of("objdump", "--reloc", *archives))
    assert relocations
    assert [name for kind, name in relocations if re.search("PLT|CALL|JUMP", kind)] == []


def test_the_sanitized_program_links_the_runtime_of_each_of_the_services_checks(tmp_path):
    environment = {**os.environ, "WORK": str(tmp_path), "PATH": f"{CMAKE.parent}:{os.environ['PATH']}"}
    compilers = os.environ["CC"], os.environ["CXX"]
    fetched = f"-DFETCHCONTENT_SOURCE_DIR_HIGHWAY={BUILD}/_deps/highway-src"
    checks = output_of("bash", "-c", CONFIGURE, "bash", *compilers, fetched, cwd=ROOT, env=environment)
    link = output_of(
        "ninja", "-t", "commands", "-s", "bin/quantfuzz-sanitized", cwd=tmp_path, env=environment
    )
    link_flags = [flag for flag in shlex.split(link) if "sanitize=" in flag]

    (tmp_path / "kernel.cpp").write_text(VIRTUAL_CALL)
    output_of(compilers[1], *checks.split(), "-c", "kernel.cpp", cwd=tmp_path)
    output_of(compilers[1], *link_flags, "kernel.o", cwd=tmp_path)
    output_of(tmp_path / "a.out")


def test_the_build_check_names_what_the_service_would_reject(tmp_path):
    source = """
    __attribute__((weak)) void __asan_init(void);
    int main(void) { if (__asan_init) __asan_init(); return 0; }
    """
    output_of(os.environ["CC"], "-xc", "-", "-o", tmp_path / "plain", input=source)
    zipfile.ZipFile(tmp_path / "plain_seed_corpus.zip", "w").close()
    command = [sys.executable, ROOT / "scripts/check_fuzzer_build.py", "undefined", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    for problem in ["1 direct calls to __asan*", "0 direct calls to __ubsan*", "does not finish four runs"]:
        assert problem in done.stdout


def test_new_seeds_join_a_corpus_of_more_than_five_files(tmp_path):
    (tmp_path / "build-out").mkdir()
    for program in ["first", "second"]:
        with zipfile.ZipFile(tmp_path / f"build-out/{program}_seed_corpus.zip", "w") as archive:
            archive.writestr("0", "old")
            archive.writestr("new", program)
    corpora = tmp_path / "cifuzz-corpus"
    (corpora / "first").mkdir(parents=True)
    for name in "012345":
        (corpora / "first" / name).write_text("old")

    output_of(ROOT / ".clusterfuzzlite/add_seeds.sh", cwd=tmp_path)
    assert sorted(path.read_text() for path in (corpora / "first").iterdir()) == ["first", *6 * ["old"]]
    assert (corpora / "second/new").read_text() == "second"


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.stem)
def test_a_workflow_adds_the_seeds_before_it_runs(workflow):
    steps = re.findall(r"checkout@|build_fuzzers@|add_seeds.sh|run_fuzzers@", workflow.read_text())
    assert steps == ["checkout@", "build_fuzzers@", "add_seeds.sh", "run_fuzzers@"]


def test_one_job_of_a_run_uploads_the_corpus():
    [batch] = [text for path in WORKFLOWS if "mode: batch" in (text := path.read_text())]
    assert (batch.count("/run_fuzzers@"), "matrix" in batch) == (1, False)
    schedules = re.findall(r'cron: "(.*)"', batch)
    chosen = re.search(r"schedule == '(.*?)' && 'undefined' \|\| 'address'", batch)
    assert [schedule == chosen[1] for schedule in schedules] == [False, True]
