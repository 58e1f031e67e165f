"""What the tests of files, dumps and plug-ins share."""

import json
import os
import struct
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["QUANTFUZZ_BIN"])
NUMPY_TYPES = {"bfloat16": ml_dtypes.bfloat16}
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
QUICK = ["--only", "max_elements=64", "--sizes", "small", "--seconds", "0.3"]


def build(source, *flags, name="lib my.so"):
    """A plug-in from C source."""
    options = ["-shared", "-fPIC", f"-I{ROOT}/include", "-xc", "-", "-o", name, "-lm"]
    subprocess.run([os.environ["CC"], *options, *flags], input=source, text=True, check=True)
    return name


def run(*arguments, program=BIN / "quantfuzz", **options):
    """The exit status and the JSON report."""
    command = [program, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, env={}, check=False, timeout=120, **options)
    return done.returncode, json.loads(done.stdout)


def passes(*arguments, **options):
    status, report = run(*arguments, **options)
    assert (status, report["failed"], report["errors"]) == (0, 0, []), report
    assert report["passed"] > 0
    return report


def refusal(*arguments, **options):
    """The message of a run that must end with status 2."""
    status, report = run(*arguments, **options)
    assert status == 2, report
    return "\n".join(report["errors"])


def safetensors_bytes(**tensors):
    """Each tensor is a pair of the format's dtype and an array."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, array) in tensors.items():
        span = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": span}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def to_codes(values, bits=8):
    """The contract's cast to a signed integer."""
    limit = 2 ** (bits - 1)
    return np.clip(np.rint(np.where(np.isnan(values), 0, values)), -limit, limit - 1).astype(np.int8)


def packed(codes):
    nibbles = codes.view(np.uint8) & 15
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4
