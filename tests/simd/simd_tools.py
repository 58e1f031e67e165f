"""Builds the plug-ins of this folder."""

import os
import subprocess
from pathlib import Path

from block_tools import ROOT

HERE = Path(__file__).parent


def compiled(*arguments, output="lib.so", compiler=None):
    options = ["-g", "-O1", f"-I{ROOT}/include", *(["-shared", "-fPIC"] if output.endswith(".so") else [])]
    subprocess.run([compiler or os.environ["CC"], *options, *arguments, "-o", output, "-lm"], check=True)
    return f"./{output}"


def variants(*flags, **options):
    return compiled(HERE / "variants.c", *flags, **options)


def on(library, *targets):
    return ["--kernel", library, *(f"--target={each}" for each in targets)]


def quick(library, *targets):
    return ["check", *on(library, *targets), "--max-calls", 150]
