"""The example of docs/adding-an-operator.md, which has an input of its own, works as the page says."""

import pytest
from extension_support import kernel, run


def test_the_correct_kernel_passes(tmp_path):
    report = run(tmp_path, "check", *kernel("smoothed"), "--seed", 1)
    assert (report["exit"], report["findings"]) == (0, [])
    assert report["passed"] > 1000


@pytest.mark.parametrize(
    ("name", "kinds", "shape"),
    [("ties-away", ["rounding"], [1, 2]), ("wraps", ["indexing", "scale"], [1, 17])],
)
def test_a_fault_is_found_and_shrunk(tmp_path, name, kinds, shape):
    report = run(tmp_path, "check", *kernel(name), "--seed", 1, "--sizes", "small")
    found = sorted((each["key"], each["shape"]) for each in report["findings"])
    assert found == [(f"manual_example/{kind}", shape) for kind in kinds]
    assert run(tmp_path, "replay", *kernel(name), report["findings"][0]["file"])["exit"] == 1
