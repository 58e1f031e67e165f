"""Saved findings, replay, known causes and compare."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from token_kernels import INT8, check, kinds, per_token, reproduces, ties_away

import quantfuzz


def truncates(x):
    return per_token(x, rounding=np.trunc)


def rounds_ties_away(x):
    return per_token(x, rounding=ties_away)


def also_truncates_the_tail(x):
    y, scale = rounds_ties_away(x)
    y[..., x.shape[-1] // 32 * 32 :] = truncates(x)[0][..., x.shape[-1] // 32 * 32 :]
    return y, scale


def test_a_finding_is_saved_with_its_recipe_and_replayed(tmp_path):
    folder = tmp_path / "it's new" / "regressions"
    report = check(rounds_ties_away, recipe={"base": "ieee", "scale_floor": 0.0}, findings=folder)
    file = Path(report.findings[0].file)
    assert file.parent == folder
    assert json.loads(file.read_text())["format"] == 2
    assert quantfuzz.replay(folder, per_token).ok
    again = eval(
        report.data["findings"][0]["replay"], {"quantfuzz": quantfuzz, "rounds_ties_away": rounds_ties_away}
    )
    assert kinds(again) == {"rounding"}
    assert reproduces(again.findings[0], rounds_ties_away=rounds_ties_away)
    assert quantfuzz.replay([file], rounds_ties_away, recipe={"base": "ieee", "ties": "away"}).ok
    command = [os.environ["QUANTFUZZ_BIN"] + "/quantfuzz", "replay", folder, "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["errors"] == []


def test_each_file_keeps_its_own_recipe_and_strides(tmp_path):
    def contiguous_rows(x):
        return per_token(np.lib.stride_tricks.as_strided(x, x.shape, np.empty_like(x, order="C").strides))

    check(per_token, recipe={"base": "ieee", "ties": "away"}, findings=tmp_path)
    check(contiguous_rows, strided=True, findings=tmp_path)
    assert kinds(quantfuzz.replay(tmp_path, contiguous_rows)) == {"rounding", "strides"}
    assert quantfuzz.replay(tmp_path, rounds_ties_away).ok


def test_a_named_formats_finding_replays_with_its_layout(tmp_path):
    def right(x):
        return quantfuzz.reference("q8_0", x=x)

    assert not quantfuzz.check("q8_0", lambda x: right(-x), max_calls=20, findings=tmp_path).ok
    assert quantfuzz.replay(tmp_path, right).ok
    assert not quantfuzz.replay(tmp_path, lambda x: right(-x)).ok


def test_a_replay_of_nothing_or_of_a_broken_file_is_no_pass(tmp_path):
    assert "found no case files" in quantfuzz.replay(tmp_path, per_token).errors[0]
    assert "missing" in quantfuzz.replay(tmp_path / "missing", per_token).errors[0]
    check(truncates, findings=tmp_path)
    (tmp_path / "broken.json").write_text("{")
    report = quantfuzz.replay(tmp_path, per_token)
    assert not report.ok
    assert report.passed > 0
    assert "broken.json" in report.errors[0]


def test_a_known_cause_does_not_hide_another_of_its_kind():
    (cause,) = check(rounds_ties_away).findings[0].causes
    assert cause == "per_token_quant/ties_away"
    assert check(rounds_ties_away, known=[cause]).ok
    assert check(also_truncates_the_tail, known=["per_token_quant/rounding", "per_token_quant/subnormal"]).ok
    report = check(also_truncates_the_tail, known=[cause])
    assert not report.ok
    known = {each.key: each.known for each in report.findings}
    assert (known[cause], known["per_token_quant/rounding"]) == (True, False)


def test_an_unknown_key_gets_a_warning():
    with pytest.warns(UserWarning, match="'per_token_quant/roundnig' is an unknown key"):
        report = check(per_token, known="per_token_quant/roundnig")
    assert report.ok
    assert len(report.warnings) == 1


def compare(first, second, **keywords):
    return quantfuzz.compare("per_token_quant", first, second, only=INT8, max_calls=50, **keywords)


def test_compare_passes_equal_kernels_that_follow_no_recipe():
    def odd(x):
        return per_token(x, columns=3)

    report = compare(odd, lambda x: odd(x), strided=True)
    assert report.ok, report
    assert report.passed == 50


def test_compare_shrinks_a_difference_and_names_the_side_that_a_recipe_explains(tmp_path):
    def ceils(x):
        return per_token(x, rounding=np.ceil)

    report = compare(per_token, ceils, findings=tmp_path)
    (finding,) = report.findings
    assert finding.call["x"].size == 2
    assert finding.fits == ["recipe ieee explains per_token", "no recipe explains ceils"]
    assert "the kernels differ in" in report
    assert reproduces(finding, per_token=per_token, ceils=ceils)
    assert not reproduces(finding, per_token=per_token, ceils=per_token)
    assert "expect" not in json.loads(next(tmp_path.iterdir()).read_text())


def test_compare_names_a_kernel_that_raises_and_is_no_pass_if_one_always_declines():
    def broken(x):
        raise KeyError("table")

    def declines(x):
        raise quantfuzz.Unsupported

    assert compare(broken, per_token).data["findings"][0]["target"] == "broken"
    assert not compare(per_token, declines).ok
    assert not compare(declines, per_token).ok
