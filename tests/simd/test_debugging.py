"""From a finding to the line of the kernel that causes it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from block_tools import BIN, command, findings, passes
from simd_tools import HERE, compiled, on, quick, variants

SOURCE = HERE / "variants.c"


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"{program} is not installed")


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def output_of(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=60).stdout


def first_case(library, target):
    return next(iter(findings(*quick(library, target)).values()))["file"]


@needs("addr2line")
def test_an_over_read_names_the_function_and_the_line():
    text = command(*quick(variants(), "reads_past")).stdout
    assert re.search(rf"in reads_past.*variants\.c:{line_of('The over-read')}", text), text


@needs("gdb")
def test_a_breakpoint_in_the_kernel_is_hit():
    library = variants()
    replay = [
        BIN / "quantfuzz",
        "replay",
        "--in-process",
        *on(library, "ties_away"),
        first_case(library, "ties_away"),
    ]
    steps = ["set breakpoint pending on", "break ties_away", "run"]
    text = output_of("gdb", "-batch", "-nx", *(f"-ex={each}" for each in steps), "--args", *replay)
    assert re.search(r"Breakpoint 1(\.\d+)?, .*ties_away", text), text


def test_in_process_gives_the_same_verdict():
    library = variants()
    case = first_case(library, "ties_away")
    assert "quantize/rounding" in findings("replay", "--in-process", *on(library, "ties_away"), case)
    passes("replay", "--in-process", *on(library, "right"), case)


@pytest.mark.parametrize("fault", ["ties_away", "truncates", "reads_past", "writes_past"])
def test_an_emitted_test_fails_while_the_fault_stands(fault):
    done = command("replay", "--emit-c", first_case(variants(), fault))
    assert done.returncode == 0
    Path("test.c").write_text(done.stdout)
    for kernel, fails in (fault, True), ("nan_is_zero", False):
        program = variants(
            "test.c", f"-DONLY={kernel}", "-Wall", "-Werror", "-Wno-unused-function", output="test"
        )
        assert (subprocess.run(program, capture_output=True).returncode != 0) == fails


def test_an_emitted_test_links_with_a_plug_in_of_abi_1():
    Path("test.c").write_text(command("replay", "--emit-c", first_case(variants(), "truncates")).stdout)
    source = (HERE / "abi1.c").read_text()
    for text, fails in (source, False), (source.replace("nearbyintf", "truncf"), True):
        Path("kernel.c").write_text(text)
        assert (subprocess.run(compiled("test.c", "kernel.c", output="test")).returncode != 0) == fails


@needs("gcov")
def test_gcc_coverage_shows_the_lines_reached():
    passes(*quick(variants("--coverage", "-O0", compiler="gcc"), "right"))
    lines = output_of("gcov", "--stdout", *Path().glob("*.gcda")).splitlines()
    counts = {each.split(":", 2)[2]: each.split(":")[0].strip() for each in lines if each.count(":") >= 2}
    assert int(counts["VARIANT(right, nearbyintf(clamped(value)))"].rstrip("*")) > 100
    assert counts["  y[n] = 0;"] == "#####"


def test_clang_coverage_counts_every_worker(monkeypatch):
    monkeypatch.setenv("LLVM_PROFILE_FILE", "%m.profraw")
    passes(*quick(variants("-fprofile-instr-generate", "-fcoverage-mapping"), "right"))
    profdata = Path(shutil.which(os.environ["CC"])).parent / "llvm-profdata"
    text = output_of(profdata, "show", "--function=right", *Path().glob("*.profraw"))
    assert max(map(int, re.findall(r"Function count: (\d+)", text))) > 100


@needs("gcc")
def test_a_plug_in_built_with_gccs_address_sanitizer_loads():
    library = variants("-fsanitize=address", compiler="gcc")
    passes(*quick(library, "right"))
    assert findings(*quick(library, "writes_past"))
