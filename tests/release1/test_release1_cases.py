"""A caller who uses no newer feature gets only the kinds of case that release 1 had, and a folder that
release 1 began continues with exactly its cases.

If a change alters the generators on purpose, first see that the strict plug-in and the Python kernel still
pass, since they show that nothing new is sent. Then run this file with RELEASE1_REPIN=1, and say in the
commit why digests.json changed. A new operator, dtype or granularity must change no digest.
To find the first call that differs, run the check on both builds with RELEASE1_LOG=FILE, and diff the files.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pytest
from release1_support import HERE, RECORDER, STORED, report

DIGESTS = HERE / "digests.json"
SMALL = ["--sizes", "small", "--only"]
# The recorder plug-in computes its results with the ports, so a check under another recipe is filtered to
# cases where that recipe agrees with the ports. `gen` calls no kernel, so it covers those recipes' offsets
# and dtypes.
AS_ASCEND = "offset=none scale=float32 y_dtype=int8,int4,float32 max_elements=256"
CHECKS = {
    "default": [],
    "onnx": [*SMALL, f"{AS_ASCEND} data=ordinary", "--recipe", "onnx"],
    "torch": [*SMALL, f"{AS_ASCEND} scale_op=multiply", "--recipe=torch", "--op=quantize", "--op=antiquant"],
    "ordinary": [*SMALL, "data=ordinary max_elements=512"],
    "layout": [
        *SMALL,
        "axis=0,-1 rank=2,3 row_multiple=8 max_elements=512",
        "--op=quantize",
        "--op=antiquant",
    ],
    "dtypes": [*SMALL, "x=float16,int4 y_dtype=int4,float16 data=finite min_elements=6 max_elements=128"],
}
GENS = {
    "default": [],
    "onnx": ["--recipe", "onnx", "--count", 200, "--format", "npy", "--invalid"],
    "torch": ["--recipe", "torch", "--count", 200],
    "every_field": ["--recipe", STORED / "recipes/every_field.json", "--count", 40],
}

# How release 1 began its list of cases. A new folder gets another order.
LIST_START = (
    "case\tx_dtype\tx_shape\tscale_dtype\tscale_shape\toffset_dtype\toffset_shape\t"
    "y_dtype\taxis\tscale_op\tsqrt_mode\tround_mode\nquantize-0000\tbfloat16\t[2,2]\t"
)


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def assert_pinned(name: str, found: dict[str, str]) -> None:
    pins = json.loads(DIGESTS.read_text())
    if os.environ.get("RELEASE1_REPIN"):
        DIGESTS.write_text(json.dumps(pins | {name: found}, indent=2) + "\n")
        pytest.skip("pinned anew")
    assert found == pins[name]


def sent(folder: Path, *arguments: object) -> dict[str, str]:
    """For each operator, what a run that passes sends to the recorder."""
    log = folder / "calls.log"
    result = report(folder, *arguments, "--kernel", RECORDER, RELEASE1_LOG=str(log))
    calls = defaultdict(list)
    for line in log.read_bytes().splitlines(keepends=True):
        calls[line.split(b" ", 1)[0].decode()].append(line)
    log.unlink()
    cases = {each["op"]: each["passed"] + each["skipped"] for each in result["operators"]}
    refused = {op: sum(not line.endswith(b" status=0\n") for line in lines) for op, lines in calls.items()}
    return {
        op: f"{cases[op]} cases, {len(lines)} calls, {refused[op]} refused, {digest(lines)}"
        for op, lines in calls.items()
    }


def content(path: Path) -> bytes:
    """Normalizes JSON, because its spacing and key order may change between releases."""
    if path.suffix == ".json":
        return json.dumps(json.loads(path.read_text()), sort_keys=True).encode()
    return path.read_bytes()


@pytest.mark.parametrize("name", CHECKS)
def test_check_sends_the_same_calls(tmp_path: Path, name: str) -> None:
    assert_pinned(f"check {name}", sent(tmp_path, "check", "--seed", 1, *CHECKS[name]))


def test_the_digest_follows_the_seed_which_defaults_to_1(tmp_path: Path) -> None:
    arguments = ["check", "--op", "per_token_quant", *CHECKS["dtypes"]]
    pinned = json.loads(DIGESTS.read_text())["check dtypes"]["per_token_quant"]
    assert sent(tmp_path, *arguments) == {"per_token_quant": pinned}
    assert sent(tmp_path, *arguments, "--seed", 2)["per_token_quant"].split()[-1] != pinned.split()[-1]


@pytest.mark.parametrize("name", GENS)
def test_gen_continues_a_folder_with_the_same_files(tmp_path: Path, name: str) -> None:
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps/quantize.tsv").write_text(LIST_START)
    report(tmp_path, "gen", "dumps", *GENS[name])
    files = defaultdict(list)
    for path in sorted((tmp_path / "dumps").iterdir()):
        files[path.stem.split("-")[0]].append(f"{path.name} {digest([content(path)])}\n".encode())
        path.unlink()
    assert_pinned(f"gen {name}", {op: f"{len(each)} files, {digest(each)}" for op, each in files.items()})
