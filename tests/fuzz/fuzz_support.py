"""Runs the built programs, which lie in QUANTFUZZ_BIN."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("QUANTFUZZ_BIN", ROOT / "build/bin")).resolve()
PLUGIN = BIN.parent / "lib/libfaulty_plugin.so"
INSTRUMENTED = BIN.parent / "lib/libfaulty_plugin_instrumented.so"
MUTANTS = BIN.parent / "lib/libquantfuzz_mutant.so"
OPERATORS = ["group_quant", "quantize", "ascend_quant", "per_token_quant", "antiquant"]

Report = dict[str, Any]


def run(folder: Path, program: str, *arguments: object, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )


def quantfuzz(folder: Path, *arguments: object, **variables: str) -> subprocess.CompletedProcess[str]:
    return run(folder, "quantfuzz", *arguments, **variables)


def report(folder: Path, *arguments: object, **variables: str) -> Report:
    """The JSON report, with the exit status as "exit" and the findings by key as "keys"."""
    result = quantfuzz(folder, *arguments, "--json", **variables)
    parsed: Report = json.loads(result.stdout)
    return parsed | {"exit": result.returncode, "keys": {each["key"]: each for each in parsed["findings"]}}


def fuzz_arguments(kernel: Path, seconds: float, jobs: int = 1) -> list[object]:
    return ["fuzz", "--kernel", kernel, "--seconds", seconds, "--jobs", jobs, "--seeds", "none"]


def fuzz_until(
    keys: set[str], folder: Path, kernel: Path, *more: object, jobs: int = 1, **variables: str
) -> Report:
    """Resumes a short campaign until it has these findings, so that a slow machine only takes longer."""
    for seconds in [0.3, 0.5, 1, 2, 4, 8, 16, 32]:
        result = report(folder, *fuzz_arguments(kernel, seconds, jobs), *more, **variables)
        assert not result["errors"]
        if keys <= result["keys"].keys():
            break
    return result
