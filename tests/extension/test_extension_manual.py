"""The example in docs/adding-an-operator.md, and that page's claims about formulas, hold."""

import pytest
from extension_support import kernel, run


def test_the_correct_kernel_passes(tmp_path):
    report = run(tmp_path, "check", *kernel("smoothed"), "--seed", 1)
    assert (report["exit"], report["findings"]) == (0, [])
    assert report["passed"] > 1000


@pytest.mark.parametrize(
    ("name", "kinds", "shape"),
    [("ties-away", ["rounding"], [1, 2]), ("wraps", ["indexing"], [1, 17])],
)
def test_a_fault_is_found_and_shrunk(tmp_path, name, kinds, shape):
    report = run(tmp_path, "check", *kernel(name), "--seed", 1, "--sizes", "small")
    found = sorted((each["key"], each["shape"]) for each in report["findings"])
    assert found == [(f"manual_example/{kind}", shape) for kind in kinds]
    assert run(tmp_path, "replay", *kernel(name), report["findings"][0]["file"])["exit"] == 1


def test_a_finding_shows_the_inputs_behind_an_internal_result(tmp_path):
    report = run(tmp_path, "check", *kernel("ties-away"), "--seed", 1, "--sizes", "small")
    names = [part.split(" = ")[0] for part in report["findings"][0]["lines"][1].split(", ")]
    assert names == ["x", "smooth", "x*smooth", "smoothed", "scale", "x/scale"]


def test_an_offset_that_comes_first_is_added_once_and_the_cast_follows_the_recipe(tmp_path):
    check = ("check", *kernel("shifted"), "--seed", 1, "--sizes", "small")
    assert [each["key"] for each in run(tmp_path, *check)["findings"]] == ["shifted_quant/rounding"]
    assert run(tmp_path, *check, "--recipe", '{"ties": "away"}')["exit"] == 0
