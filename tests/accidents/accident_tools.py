"""Runs the command line on accident_plugin.c."""

import json
import os
import subprocess
from pathlib import Path

BIN = Path(os.environ["QUANTFUZZ_BIN"])
PLUGIN = BIN.parent / "lib/libaccident_plugin.so"
CHECK = ["check", "--kernel", PLUGIN, "--sizes", "small"]
FUZZ = ["fuzz", "--kernel", PLUGIN, "--jobs", 1, "--seeds", "none"]


def run(*arguments, habits="", prefix=(), **variables):
    """`prefix` is a program that runs the command."""
    return subprocess.run(
        [*prefix, BIN / "quantfuzz", *map(str, arguments)],
        env=os.environ | {"HABITS": habits} | variables,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=200,
        check=False,
    )


def report(*arguments, **options):
    """The JSON report, with the exit status as "exit" and the findings by key as "keys"."""
    done = run(*arguments, "--json", **options)
    parsed = json.loads(done.stdout)
    return parsed | {"exit": done.returncode, "keys": {each["key"]: each for each in parsed["findings"]}}


def under_ulimit(*limit):
    return ["bash", "-c", f'ulimit {" ".join(map(str, limit))}; exec "$@"', "bash"]
