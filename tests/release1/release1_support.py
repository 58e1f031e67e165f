"""Checks a build for compatibility with release 1 (commit c816f30), using only its programs and files.

QUANTFUZZ_BIN is the folder of the programs. RELEASE1_PLUGINS is that of this folder's plug-ins, if they were
built elsewhere. Release 1 wrote or read all that lies in frozen/ and stored/: never edit or regenerate it.
"""

import json
import os
import subprocess
import tarfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
STORED = HERE / "stored"
BIN = Path(os.environ.get("QUANTFUZZ_BIN", ROOT / "build/bin")).resolve()
PLUGINS = Path(os.environ.get("RELEASE1_PLUGINS", BIN.parent / "lib")).resolve()
RECORDER = PLUGINS / "librelease1_recorder.so"
STRICT = PLUGINS / "librelease1_strict.so"
STRICT_REBUILT = PLUGINS / "librelease1_strict_rebuilt.so"
OPERATORS = ["group_quant", "quantize", "ascend_quant", "per_token_quant", "antiquant"]
INTERFACE = json.loads((STORED / "interface.json").read_text())

Report = dict[str, Any]
Result = subprocess.CompletedProcess[str]


def run(folder: Path, program: str, *arguments: object, status: int = 0, **variables: str) -> Result:
    result = subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )
    assert result.returncode == status, result.stdout[:3000] + result.stderr[-3000:]
    return result


def report(folder: Path, *arguments: object, status: int = 0, **variables: str) -> Report:
    return json.loads(run(folder, "quantfuzz", *arguments, "--json", status=status, **variables).stdout)


def counts(result: Report) -> tuple[int, int, int]:
    return result["passed"], result["failed"], result["skipped"]


def findings(result: Report) -> dict[str, Report]:
    return {each["key"]: each for each in result["findings"]}


def unpack(name: str, folder: Path) -> Path:
    """Unpacks stored/NAME.tar.xz, which holds the folder NAME, and returns that."""
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / name


def key_paths(value: Any, path: str = "") -> set[str]:
    """Every place in a JSON value, with its type: {".findings[].key string", ...}."""
    if isinstance(value, dict):
        # The labels under `facts` are for people, and depend on the machine.
        members = {} if path == ".facts" else value
        return {f"{path} object"}.union(*(key_paths(each, f"{path}.{key}") for key, each in members.items()))
    if isinstance(value, list):
        return {f"{path} array"}.union(*(key_paths(each, f"{path}[]") for each in value))
    names = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
    return {f"{path} {names[type(value)]}"}


def assert_has_keys(name: str, result: Report) -> None:
    """Release 1's keys for this run are all there, with their types. More may have been added."""
    assert set(INTERFACE["keys"][name]) - key_paths(result) == set()
