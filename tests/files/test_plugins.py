"""Plug-ins of ABI 1 that load, and ones that cannot."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from file_tools import QUICK, ROOT, WARNINGS, build, passes, refusal, run

EXAMPLE = (ROOT / "tests/files/abi1_plugin.c").read_text()

AT_LOAD = (
    "#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) static void load(void) {{ {} }}\n"
)
BY_HAND = """#include <quantfuzz/plugin.h>
const qf_plugin* quantfuzz_plugin(void) {{ static qf_plugin plugin = {{{}}}; return &plugin; }}"""


def test_the_header_is_c99():
    passes("check", "--kernel", build(EXAMPLE, "-std=c99", *WARNINGS), *QUICK)


def test_the_header_is_clean_cpp():
    source = """#include <quantfuzz/plugin.h>
    QF_PLUGIN({.op = "quantize", .run = [](const qf_call*) -> int { return QF_OK; }, .recipe = "onnx"})"""
    command = [os.environ["CXX"], "-std=c++20", *WARNINGS, f"-I{ROOT}/include", "-fsyntax-only", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_a_finding_replays_by_its_own_command():
    library = build(EXAMPLE.replace("nearbyintf", "truncf"))
    status, report = run("check", "--kernel", library, *QUICK)
    assert status == 1
    finding = report["findings"][0]
    status, replayed = run(*shlex.split(finding["replay"])[1:])
    assert (status, replayed["findings"][0]["key"]) == (1, finding["key"])
    passes("replay", "--kernel", build(EXAMPLE), finding["file"])


def test_threads_started_at_load_live_in_the_worker():
    prelude = """#include <pthread.h>
    #include <semaphore.h>
    #include <stdio.h>
    static sem_t asked, answered;
    static void* serve(void* unused) { for (;;) { sem_wait(&asked); sem_post(&answered); } return unused; }
    """ + AT_LOAD.format(
        'pthread_t thread; puts("hello"); sem_init(&asked, 0, 0); sem_init(&answered, 0, 0);'
        "pthread_create(&thread, 0, serve, 0);"
    )
    source = prelude + EXAMPLE.replace(
        "return QF_OK;", "sem_post(&asked); sem_wait(&answered); return QF_OK;"
    )
    passes("check", "--kernel", build(source, "-pthread"), *QUICK)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (AT_LOAD.format("abort();") + EXAMPLE, "crashed while loading: Aborted"),
        (AT_LOAD.format("exit(0);") + EXAMPLE, "exited with status 0 while loading"),
        (AT_LOAD.format("for (;;) pause();") + EXAMPLE, "hung while loading"),
        ("int other;", "does not export quantfuzz_plugin"),
        ("float absent(float);\n" + EXAMPLE.replace("nearbyintf", "absent"), "undefined symbol: absent"),
        (BY_HAND.format("QF_ABI_VERSION + 1"), "was built for ABI version 2"),
        (BY_HAND.format("QF_ABI_VERSION"), "declares no kernels"),
        (EXAMPLE.replace('"quantize"', '"quantise"'), "unknown operator 'quantise'"),
        (EXAMPLE.replace("x=float32", "z=float32"), "in 'z=float32': unknown key"),
        (EXAMPLE.replace(".run = run,", ""), "op and run are required"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_library_that_cannot_be_used(source, message):
    error = refusal("check", "--kernel", build(source), "--timeout", "1")
    assert error.startswith("plug-in lib my.so: ")
    assert message in error


def test_a_wrong_file_or_operator():
    Path("kernel.c").write_text(EXAMPLE)
    assert "cannot be loaded as a shared library" in refusal("check", "--kernel", "kernel.c")
    assert "No such file" in refusal("check", "--kernel", "./absent.so")
    assert "has no kernel for antiquant" in refusal("check", "--kernel", build(EXAMPLE), "--op", "antiquant")
    both = ["--op", "quantize", "--op", "antiquant"]
    assert "has no kernel for antiquant" in refusal("check", "--kernel", build(EXAMPLE), *both)


def with_kernel(source, declaration):
    return source.replace('.recipe = "onnx"})', f'.recipe = "onnx"}}, {{{declaration}}})')


def test_no_kernel_is_left_out_in_silence():
    slip = with_kernel(EXAMPLE, '.op = "antiquant", .run = run, .supports = "x=uint8"')
    assert "no case of antiquant fits what it supports" in refusal("check", "--kernel", build(slip))
    named = ["--op", "quantize", "--op", "antiquant", "--only", "y_dtype=uint8"]
    assert "leaves no case of antiquant" in refusal("check", *named)


def test_a_finding_imposes_its_recipe_only_if_its_run_did():
    library = build(EXAMPLE)
    assert run("check", "--kernel", library, "--recipe", "ascend", "--findings", "imposed", *QUICK)[0] == 1
    assert run("replay", "--kernel", library, "imposed")[0] == 1

    misdeclared = build(EXAMPLE.replace('"onnx"', '"ascend"'), name="misdeclared.so")
    assert run("check", "--kernel", misdeclared, "--findings", "own", *QUICK)[0] == 1
    assert run("replay", "--kernel", misdeclared, "own")[0] == 1
    passes("replay", "--kernel", library, "own")


def write_case(name, count, x=1):
    ones = {"dtype": "float32", "repeat": [1]}
    inputs = {"x": ones | {"shape": [count], "repeat": [x]}, "scale": ones | {"shape": [1]}}
    case = {"format": 1, "op": "quantize", "attrs": {"y_dtype": "int8"}, "inputs": inputs}
    Path(name).write_text(json.dumps(case))
    return name


def test_a_slow_call_after_a_hang_is_no_hang():
    stalls = "usleep(150000); while (call->x->count == 7) pause(); return QF_OK;"
    library = build("#include <unistd.h>\n" + EXAMPLE.replace("return QF_OK;", stalls))
    files = [write_case("hangs.json", 7), write_case("slow.json", 1)]
    status, report = run("replay", "--kernel", library, "--timeout", 2, *files)
    assert (status, report["passed"], report["failed"]) == (1, 1, 1)
    assert "--timeout 2 " in report["findings"][0]["replay"]


def test_a_replay_of_empty_cases_and_skips_is_no_pass():
    picky = build(EXAMPLE.replace("return QF_OK;", "return call->x->count ? QF_UNSUPPORTED : QF_OK;"))
    files = [write_case("empty.json", 0), write_case("one.json", 1)]
    assert "nothing was checked" in refusal("replay", "--kernel", picky, *files)


@pytest.mark.parametrize(("x", "status"), [(8000, 0), (3e9, 2)])
def test_gross_overflow_is_not_ordinary(x, status):
    assert run("replay", write_case("case.json", 1, x), "--only", "data=ordinary")[0] == status
