"""`quantfuzz sweep` on the ports: all 8- and 16-bit inputs, and a sample of each cast's slices."""

import json
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

SWEEP = [str(Path(os.environ["QUANTFUZZ_BIN"]) / "quantfuzz"), "sweep", "--json"]


def sweep(*arguments: str) -> tuple[int, dict[str, Any]]:
    done = subprocess.run([*SWEEP, *arguments], capture_output=True, check=False)
    return done.returncode, json.loads(done.stdout)


def elements(report: dict[str, Any]) -> Counter[str]:
    return Counter({part["op"]: part["elements"]["checked"] for part in report["operators"]})


def test_every_narrow_input_of_every_operator_passes() -> None:
    status, report = sweep("--op", "all")
    assert (status, report["failed"], report["skipped"]) == (0, 0, 0), report["findings"]
    assert set(elements(report)) == {
        "quantize",
        "ascend_quant",
        "group_quant",
        "per_token_quant",
        "antiquant",
    }


def test_every_narrow_input_of_the_block_ports_passes() -> None:
    status, report = sweep("--op", "blocks")
    assert (status, report["failed"]) == (0, 0), report["findings"]
    assert len({(each["op"], each["title"]) for each in report["operators"]}) == 9
    assert all(each["passed"] > 4 * each["skipped"] for each in report["operators"])


def test_every_cast_passes_from_two_to_three() -> None:
    status, report = sweep("--cast", "all", "--shard", "257/1024")
    assert status == 0, report["findings"]
    assert set(elements(report).values()) == {2**22}
    assert {"cast:int4-floor", "cast:float8_e5m2-plain", "cast:hifloat8-hybrid"} < set(elements(report))


def test_shards_add_up_to_the_whole() -> None:
    parts = ["--op", "group_quant", "--op", "antiquant"]
    whole = sweep(*parts)[1]
    shards = [sweep(*parts, "--shard", f"{index}/7")[1] for index in range(1, 8)]
    assert sum((elements(shard) for shard in shards), Counter[str]()) == elements(whole)
    counts = [shard["passed"] for shard in shards]
    assert sum(counts) == whole["passed"]
    assert max(counts) - min(counts) <= 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        *((f"--shard={text}", "must be I/N") for text in ["3", "5/4", "0/0", "-1/4", "1/", "a/b", "1/2/3"]),
        ("--shard=999999/1000000", "nothing was checked"),
        ("--cast=int7", "must be one of all, int8, int8-floor"),
        ("--op=gelu", "must be one of all, group_quant"),
        ("--target=MMX", "runs no target 'MMX'"),
        ("--jobs=0", "outside 1 to"),
    ],
)
def test_bad_usage_is_named(arguments: str, complaint: str) -> None:
    status, report = sweep(arguments)
    assert status == 2
    assert complaint in report["errors"][0]


def test_ctrl_c_reports_what_was_done() -> None:
    with subprocess.Popen(SWEEP, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        process.stderr.readline()  # Wait until the sweep has started.
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate()[0])
    assert process.returncode == 130
    assert (report["interrupted"], report["ok"], report["errors"]) == (True, False, [])
