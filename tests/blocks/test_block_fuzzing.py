"""Fuzzer inputs in format 2, and campaigns over block kernels."""

import json
from pathlib import Path

import pytest
from block_tools import ROOT, build, command, findings, passes, saved

REGRESSIONS = ROOT / "corpus/regressions"
# Saved corpora depend on these bytes. If a test of them fails, mend the code or add a format.
GOLDEN = {
    "antiquant/block_of_a_vector": (
        "02040200000801040100000002000501050505010e030807000100010303030000803f000020410000c84200"
    ),
    "dynamic_quant/tile_spans_two_groups": (
        "020501080204040100000003000002020204040000803f0000004000004040000080400003060103030200020400020302"
        "06060000fe420000803f003c1c46003c1c4600000040000000bf00"
    ),
    "dynamic_quant/constant_tile_under_minimum": (
        "020504001a0802020009020a000100000001000002020204040000204000002040cdcccc3d0000404000"
    ),
    "dynamic_quant/scale_floor_follows_global_scale": (
        "0205030020080202000910010000000200000202020404ec51b83dcdcc4cbe0060ea4600a00c4600050001010101000000"
        "4100"
    ),
    "quantize/block_e2m1_ties": (
        "02010200200801000100000002000001080808000080be0000403f0000a03f0000e03f00002040000060400000a0400000"
        "e040000100010101010000803f00"
    ),
}


def succeeds(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def inputs(campaign):
    return {file.read_bytes() for file in Path(campaign).glob("corpus/*/*")}


@pytest.mark.parametrize("name", GOLDEN)
def test_stored_bytes_open_as_their_case_and_are_written_again(name):
    Path("input").write_bytes(bytes.fromhex(GOLDEN[name]))
    shown = json.loads(succeeds("corpus", "show", "input"))
    case = json.loads((REGRESSIONS / f"{name}.json").read_text())
    assert [shown[key] for key in ("format", "op", "attrs", "inputs")] == [
        2,
        case["op"],
        case["attrs"],
        case["inputs"],
    ]
    passes("replay", saved("shown.json", shown))
    succeeds("corpus", "merge", "shown.json")
    assert inputs("campaign") == {bytes.fromhex(GOLDEN[name])}


def test_an_input_that_is_cut_short_or_claims_another_format_is_refused():
    whole = bytes.fromhex(GOLDEN["dynamic_quant/constant_tile_under_minimum"])
    for data in [
        *(whole[:size] for size in range(len(whole))),
        whole + b"\0",
        b"\1" + whole[1:],
        b"\3" + whole[1:],
    ]:
        Path("input").write_bytes(data)
        assert command("corpus", "show", "input").returncode == 2, data.hex()


def test_minimize_shrinks_a_block_corpus_and_keeps_what_no_port_takes():
    fuzz = ["fuzz", "--op", "dynamic_quant", "--jobs", 1, "--seeds", REGRESSIONS / "dynamic_quant", "--json"]
    for seconds in [1, 4, 16]:
        result = json.loads(command(*fuzz, "--seconds", seconds).stdout)
        assert result["failed"] == 0
        if len(inputs("campaign")) > 200:
            break
    succeeds("corpus", "merge", "--dir", "both", "campaign", REGRESSIONS / "quantize/block_e2m1_ties.json")
    merged = inputs("both")
    assert merged > inputs("campaign")
    succeeds("corpus", "minimize", "--dir", "both")
    assert bytes.fromhex(GOLDEN["quantize/block_e2m1_ties"]) in inputs("both")
    assert inputs("both") < merged


def test_a_campaign_finds_a_fault_of_storage_and_its_finding_replays():
    library = build("block_plugin.c", "-DBIASES_SPARE_SLOTS")
    fuzz = ["fuzz", "--kernel", library, "--op", "dynamic_quant", "--jobs", 1, "--seeds", "none"]
    # The campaign resumes, so a slow machine only takes longer.
    assert any(command(*fuzz, "--seconds", seconds).returncode == 1 for seconds in [0.3, 1, 4, 16])
    assert list(findings("replay", "--kernel", library, "campaign")) == ["dynamic_quant/padding"]
    passes("replay", "--kernel", build("block_plugin.c"), "campaign")
