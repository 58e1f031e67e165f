"""The fused operators, strides and call budgets through plug-ins, case files and dumps."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from block_tools import BIN, ROOT, build, command, findings, passes, refusal
from fused_kernels import F32, rms_norm, silu_mul


def plugin(fault=0):
    return build(Path(__file__).parent / "fused_plugin.c", f"-DFAULT={fault}")


def test_a_right_plugin_passes_within_its_budget():
    result = passes("check", "--kernel", plugin(), "--max-calls", 60)
    assert [each["passed"] + each["skipped"] for each in result["operators"]] == [60, 60]


@pytest.mark.parametrize(
    ("fault", "key"),
    [
        (1, "silu_mul_quant/scale"),
        (2, "rms_norm_quant/scale"),
        (3, "rms_norm_quant/strides"),
        (3, "silu_mul_quant/strides"),
        (4, "rms_norm_quant/padding"),
    ],
)
def test_a_fault_is_found_saved_and_replayed(fault, key):
    file = findings("check", "--kernel", plugin(fault), "--max-calls", 60)[key]["file"]
    assert key in findings("replay", file, "--kernel", "./lib.so")
    passes("replay", file, "--kernel", plugin())


def test_a_saved_case_holds_both_halves_in_x():
    case = json.loads(
        Path(
            findings("check", "--kernel", plugin(1), "--max-calls", 20)["silu_mul_quant/scale"]["file"]
        ).read_text()
    )
    assert list(case["inputs"]) == ["x"]
    assert case["inputs"]["x"]["shape"] == [1, 2]


def test_a_kernel_can_ask_for_a_new_process():
    found = findings("check", "--kernel", plugin(5), "--op", "rms_norm_quant", "--max-calls", 40)
    assert list(found) == ["rms_norm_quant/kernel.illegal_address"]


@pytest.mark.skipif(not (BIN / "quantfuzz-fuzz").exists(), reason="the fuzzers are not built")
def test_the_fuzzer_sends_strides_and_fused_cases():
    passes("fuzz", "--kernel", plugin(), "--seconds", 3, "--jobs", 1)
    assert "silu_mul_quant/strides" in findings(
        "fuzz", "--kernel", plugin(3), "--op", "silu_mul_quant", "--seconds", 2, "--jobs", 1
    )


@pytest.mark.parametrize(("op", "kernel"), [("rms_norm_quant", rms_norm), ("silu_mul_quant", silu_mul)])
def test_generated_cases_are_run_elsewhere_and_verified(op, kernel):
    only = "x=float32 y_dtype=int8 scale_dtype=float32 symmetric=true block=1x0"
    assert (
        command(
            "gen", "cases", "--op", op, "--only", only, "--recipe", "ieee", "--count", 12, "--format", "npy"
        ).returncode
        == 0
    )
    for file in Path("cases").glob("*.json"):
        case = json.loads(file.read_text())
        call = {name: np.load(file.parent / each["file"]) for name, each in case["inputs"].items()}
        assert list(call["x"].shape) == case["inputs"]["x"]["shape"]
        with np.errstate(all="ignore"):
            outputs = kernel(
                **call, **{key: value for key, value in case["attrs"].items() if key == "epsilon"}
            )
        for name, array in zip(("y", "scale"), outputs, strict=True):
            np.save(file.parent / case["outputs"][name]["file"], array)
    assert passes("verify", "cases")["passed"] >= 10


def test_loose_dumps_are_verified():
    x = np.random.default_rng(1).normal(size=(3, 8)).astype(F32)
    np.save("x.npy", x)
    np.save("w.npy", x[0])
    files = ["--x", "x.npy", "--y", "y.npy", "--scale", "s.npy", "--block", "1x0", "--recipe", "ieee"]

    def save(outputs):
        np.save("y.npy", outputs[0])
        np.save("s.npy", outputs[1])

    save(silu_mul(x))
    passes("verify", "--op", "silu_mul_quant", *files)
    save(silu_mul(np.roll(x, 4, 1)))
    assert "silu_mul_quant/scale" in findings("verify", "--op", "silu_mul_quant", *files)
    save(rms_norm(x, x[0], 0.01))
    passes("verify", "--op", "rms_norm_quant", "--weight", "w.npy", "--epsilon", "1e-2", *files)
    assert "rms_norm_quant/scale" in findings("verify", "--op", "rms_norm_quant", "--weight", "w.npy", *files)


def test_a_listed_shape_must_have_two_halves():
    assert "two equal halves" in refusal("check", "--kernel", plugin(), "--only", "shape=2x7")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_the_cuda_example_compiles_and_passes_or_says_that_there_is_no_device():
    flags = ["-std=c++20", "-shared", "-Xcompiler", "-fPIC", "-Werror", "all-warnings", f"-I{ROOT}/include"]
    subprocess.run(["nvcc", *flags, ROOT / "examples/cuda/quantize_rows.cu", "-o", "cuda.so"], check=True)
    done = command("check", "--kernel", "./cuda.so", "--max-calls", 50)
    assert done.returncode == 0 or (done.returncode == 2 and "there is no CUDA device" in done.stdout), (
        done.stdout + done.stderr
    )
