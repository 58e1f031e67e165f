"""Ascend C plug-ins through the command line."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ["QUANTFUZZ_BIN"])
CMAKE = os.environ["QUANTFUZZ_CMAKE"]
LIBRARIES = BIN.parent / "ascend"
EXAMPLES = Path(__file__).parents[2] / "examples" / "ascend"
SOURCES = BIN.parent / "tests" / "ascend" / "sources" / "include" / "block"
# The flag example's tile has 3,040 columns, and some of its waits matter only between two tiles of one row.
TWO_TILES = "max_elements=3100"
needs_sources = pytest.mark.skipif(
    not os.environ.get("QUANTFUZZ_ASCEND_SOURCES"), reason="QUANTFUZZ_ASCEND_SOURCES is not set"
)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | environment)


def check(library, *flags, **environment):
    return run(BIN / "quantfuzz", "check", "--kernel", LIBRARIES / f"lib{library}.so", *flags, **environment)


def lines_with(path, text):
    return [number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line]


def test_the_faulty_kernels_pass_without_their_faults():
    done = check("ascend_faulty", "--only", TWO_TILES)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("line", lines_with(EXAMPLES / "flags.cpp", "WaitFlag<"))
def test_each_removed_wait_is_found(line):
    op = "group_quant" if line < lines_with(EXAMPLES / "flags.cpp", "void AntiQuant(")[0] else "antiquant"
    flags = ["--op", op, "--target", "libascend_faulty.so", "--only", TWO_TILES]
    done = check("ascend_faulty", *flags, QUANTFUZZ_TEST_SKIP_WAIT=str(line))
    assert done.returncode == 1, done.stdout + done.stderr
    event = re.search(r"HardEvent::(\w+)", (EXAMPLES / "flags.cpp").read_text().splitlines()[line - 1])[1]
    assert re.search(rf"{op}/kernel\.(missing|scalar)_wait_\d+", done.stdout)
    assert f"no {event} wait" in done.stdout


def test_check_tries_the_edges_of_a_tile_and_reports_tiling_keys():
    flags = ["--target", "tile_fault", "--findings", "found"]
    done = check("ascend_faulty", *flags, "--only", "max_elements=20000", QUANTFUZZ_TEST_TILE_FAULT="1")
    [line] = lines_with(Path(__file__).with_name("faulty.cpp"), "Duplicate(")
    assert f"antiquant/kernel.bounds_{line}" in done.stdout, done.stdout + done.stderr
    assert f"faulty.cpp:{line})" in done.stdout
    assert re.search(r"tiling keys reached \(cases\): 20 \(\d+\), 21 \(\d+\)", done.stdout)
    [case] = Path("found").rglob("*.json")
    assert "3041]" in json.dumps(json.loads(case.read_text()))

    replay = [BIN / "quantfuzz", "replay", "--kernel", LIBRARIES / "libascend_faulty.so", *flags[:2], case]
    assert run(*replay, QUANTFUZZ_TEST_TILE_FAULT="1").returncode == 1
    assert run(*replay, QUANTFUZZ_TEST_TILE_FAULT="1", QUANTFUZZ_ASCEND_WAIVE="bounds").returncode == 0


@pytest.mark.parametrize(
    ("op", "choice"), [("quantize", {"sqrt_order": "x_first"}), ("antiquant", {"float16_steps": "saturate"})]
)
def test_a_recipe_choice_describes_what_the_model_computes(op, choice):
    assert check("ascend_choices", "--op", op).returncode == 1
    done = check("ascend_choices", "--op", op, "--recipe", json.dumps(choice))
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_kernel_under_the_rules_alone_is_not_judged():
    flags = ["--op", "per_token_quant", "--json"]
    done = check("ascend_choices", *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r'"unjudged": [1-9]', done.stdout)
    done = check("ascend_choices", *flags, QUANTFUZZ_TEST_SHORT_BIAS="1")
    assert "per_token_quant/kernel.global_read_" in done.stdout


@pytest.mark.skipif(shutil.which("g++") is None, reason="needs g++")
def test_the_queue_example_builds_from_an_install_with_gcc(tmp_path):
    assert run(CMAKE, "--install", BIN.parent, "--prefix", "an install").returncode == 0
    examples = tmp_path / "an install" / "share" / "quantfuzz" / "examples" / "ascend"
    for command in (
        [
            CMAKE,
            "-S",
            examples,
            "-B",
            "b",
            "-DCMAKE_CXX_COMPILER=g++",
            f"-Dquantfuzz_ROOT={tmp_path}/an install",
        ],
        [CMAKE, "--build", "b", "--target", "ascend_queues"],
        [
            "an install/bin/quantfuzz",
            "check",
            "--kernel",
            "b/libascend_queues.so",
            "--only",
            "max_elements=64",
        ],
    ):
        done = run(*command)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "0 failed, 0 skipped" in done.stdout
    shutil.rmtree(tmp_path / "an install")


@needs_sources
def test_every_trap_of_the_group_quant_source_is_reached():
    done = check("source_group_quant", "--only", "max_elements=64", QUANTFUZZ_TEST_TRAP_LOG="traps")
    assert done.returncode == 0, done.stdout + done.stderr
    reached = {int(line) for line in re.findall(r"group_quant_base\.h:(\d+)", Path("traps").read_text())}
    assert reached == set(lines_with(SOURCES / "group_quant_base.h", "Trap();")) != set()


@needs_sources
def test_the_idle_core_of_the_per_token_source_is_found():
    done = check("source_per_token_quant", "--only", "max_elements=16", QUANTFUZZ_TEST_IDLE_CORES="1")
    assert done.returncode == 1
    assert re.search(r"per_token_quant/kernel\.capacity_\d+", done.stdout), done.stdout
    assert "block_epilogue_pertoken_quant.h:" in done.stdout
