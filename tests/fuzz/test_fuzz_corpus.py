"""`quantfuzz corpus`."""

import json
from pathlib import Path

from fuzz_support import PLUGIN, ROOT, fuzz_arguments, fuzz_until, quantfuzz, report, run


def inputs(campaign: Path) -> set[bytes]:
    return {file.read_bytes() for file in campaign.glob("corpus/*/*")}


def test_merge_unites_campaigns_and_minimize_keeps_their_coverage(tmp_path: Path) -> None:
    fuzz_until({"quantize/rounding"}, tmp_path, PLUGIN, "--dir", "a", FAULTS="ties")
    fuzz_until({"quantize/saturation"}, tmp_path, PLUGIN, "--dir", "b", FAULTS="wraps")
    assert quantfuzz(tmp_path, "corpus", "merge", "--dir", "both", "a", "b").returncode == 0
    merged = inputs(tmp_path / "both")
    assert merged >= inputs(tmp_path / "a") | inputs(tmp_path / "b")
    assert len(report(tmp_path, "replay", "--kernel", PLUGIN, "both", FAULTS="ties wraps")["keys"]) == 2
    again = quantfuzz(tmp_path, "corpus", "merge", "--dir", "both", "a", "b").stdout
    assert "added 0 of" in again
    assert "0 of 2 findings" in again

    def features() -> int:
        flags = ["-runs=0", "both/corpus/quantize"]
        log = run(tmp_path, "quantfuzz-fuzz-quantize", *flags, QUANTFUZZ_FUZZ_KERNEL=str(PLUGIN)).stderr
        return int(log.rsplit(" ft: ", 1)[1].split()[0])

    before = features()
    result = quantfuzz(tmp_path, "corpus", "minimize", "--dir", "both", "--kernel", PLUGIN)
    assert result.returncode == 0, result.stderr
    assert inputs(tmp_path / "both") < merged
    assert features() == before

    kept = inputs(tmp_path / "both")
    nothing_fits = quantfuzz(tmp_path, "corpus", "minimize", "--dir", "both", "--only", "x=float16")
    assert nothing_fits.returncode == 2
    assert inputs(tmp_path / "both") == kept


def test_minimize_keeps_what_its_filter_rules_out(tmp_path: Path) -> None:
    assert quantfuzz(tmp_path, "corpus", "merge", ROOT / "corpus/regressions/antiquant").returncode == 0

    def not_int4() -> set[Path]:
        shown = {file: quantfuzz(tmp_path, "corpus", "show", file) for file in tmp_path.glob("*/corpus/*/*")}
        return {file for file in shown if json.loads(shown[file].stdout)["inputs"]["x"]["dtype"] != "int4"}

    before = not_int4()
    assert quantfuzz(tmp_path, "corpus", "minimize", "--only", "x=int4").returncode == 0
    assert not_int4() == before != set()


def test_a_case_file_comes_back_from_its_input(tmp_path: Path) -> None:
    source = ROOT / "corpus/regressions/group_quant/trap_decreasing.json"
    assert quantfuzz(tmp_path, "corpus", "merge", source).returncode == 0
    (file,) = tmp_path.glob("campaign/corpus/group_quant/*")
    shown, original = (
        json.loads(quantfuzz(tmp_path, "corpus", "show", file).stdout),
        json.loads(source.read_text()),
    )
    assert shown["expect"]["trap"] == original["expect"]["trap"]
    assert shown["inputs"]["x"]["shape"] == original["inputs"]["x"]["shape"]


def test_torn_inputs_go_and_those_of_a_later_format_stay(tmp_path: Path) -> None:
    corpus = tmp_path / "campaign/corpus/quantize"
    corpus.mkdir(parents=True)
    torn, later, new_dtype = (corpus / (digit * 40) for digit in "abc")
    torn.write_bytes(b"\x01\x01\x00")
    later.write_bytes(b"\x7f\x01\x00")
    new_dtype.write_bytes(b"\x01\x01\x01\x00\x7e\x01\x00\x00\x00\x00")
    assert report(tmp_path, *fuzz_arguments(PLUGIN, 0.1))["exit"] == 0
    assert (torn.exists(), later.exists(), new_dtype.exists()) == (False, True, True)


def test_promote_never_replaces_another_case(tmp_path: Path) -> None:
    for name in ["trap_decreasing", "trap_exceeds_rows", "trap_exceeds_rows"]:
        (tmp_path / "x.json").write_text((ROOT / f"corpus/regressions/group_quant/{name}.json").read_text())
        assert quantfuzz(tmp_path, "corpus", "promote", "x.json", "--to", "kept").returncode == 0
    assert {file.name for file in (tmp_path / "kept/group_quant").iterdir()} == {"x.json", "x-2.json"}


def test_bad_input_is_named_and_nothing_is_written(tmp_path: Path) -> None:
    (tmp_path / "bad.json").write_text("{")
    good = ROOT / "corpus/regressions/quantize"
    for arguments, named in [
        (["show", "bad.json"], "bad.json"),
        (["promote", good, "bad.json"], "bad.json"),
        (["merge", good, "bad.json"], "bad.json"),
        (["merge", "absent"], "absent"),
        (["minimize", "--dir", "absent"], "absent"),
    ]:
        result = quantfuzz(tmp_path, "corpus", *arguments)
        assert result.returncode == 2
        assert named in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.json"]
