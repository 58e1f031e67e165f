"""`sweep --kernel` and `bench --kernel`."""

import json
from pathlib import Path

from block_tools import command, findings, passes, refusal, report
from simd_tools import HERE, compiled, on, variants

SHARDS = 256


def elements(result):
    return sum(each["elements"]["checked"] for each in result["operators"])


def test_a_sweep_finds_one_wrong_float32_in_one_shard():
    run = ["sweep", *on(variants("-O2"), "one_value")]
    failing = [shard for shard in range(1, 9) if command(*run, "--shard", f"{shard}/8").returncode == 1]
    assert len(failing) == 1
    (case,) = Path("findings").iterdir()
    assert json.loads(case.read_text())["inputs"]["x"]["values"] == [18.204443]


def test_shards_share_out_the_inputs_under_each_scale():
    run = ["sweep", *on(variants("-O2"), "right"), "--shard", f"3/{SHARDS}"]
    one_scale = elements(passes(*run))
    assert 0.9 < one_scale * SHARDS / 2**32 <= 1
    assert elements(passes(*run, "--scale", "0.3")) > 1.9 * one_scale


def test_a_sweep_finds_one_wrong_float16():
    found = findings("sweep", *on(compiled(HERE / "row_function.c"), "half"))
    assert all("37.28" in Path(each["file"]).read_text() for each in found.values())


def test_sweep_refuses_flags_that_do_not_go_together():
    assert "need --kernel" in refusal("sweep", "--scale", "2")
    assert "does not go with --kernel" in refusal("sweep", "--cast", "int8", "--kernel", variants())


def test_bench_times_the_variants_that_pass():
    result = report("bench", *on(variants(), "right", "truncates", "future"), "--seconds", "0.002", status=1)
    timed = {each["target"] for each in result["benchmarks"]}
    assert {"right", "copy"} < timed
    assert len(timed) == 3
    assert all(each["real_time"] > 0 for each in result["benchmarks"])
    assert {name for each in result["findings"] for name in each["targets"]} == {"truncates"}
