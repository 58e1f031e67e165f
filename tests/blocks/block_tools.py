"""Runs the command line in the current folder, and writes what it reads."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["QUANTFUZZ_BIN"])


def command(*arguments):
    words = [BIN / "quantfuzz", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, timeout=300)


def report(*arguments, status=0):
    done = command(*arguments, "--json")
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def passes(*arguments):
    result = report(*arguments)
    assert result["passed"] > 0
    assert result["failed"] == 0
    return result


def findings(*arguments):
    return {each["key"]: each for each in report(*arguments, status=1)["findings"]}


def refusal(*arguments):
    """The message of a run that must end with status 2."""
    return "\n".join(report(*arguments, status=2)["errors"])


def build(source, *flags):
    options = ["-shared", "-fPIC", "-O1", "-ffp-contract=off", f"-I{ROOT}/include", *flags]
    subprocess.run(
        [os.environ["CC"], *options, Path(__file__).parent / source, "-o", "lib.so", "-lm"], check=True
    )
    return "./lib.so"


def saved(name, content):
    """Writes an array as raw bytes, and anything else as JSON."""
    Path(name).write_bytes(
        content.tobytes() if isinstance(content, np.ndarray) else json.dumps(content).encode()
    )
    return name


def tensor(dtype, shape, **content):
    return {"dtype": dtype, "shape": list(shape), **(content or {"repeat": [1]})}
