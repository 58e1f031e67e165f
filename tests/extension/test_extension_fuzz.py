"""The operator of contract3.cpp under libFuzzer."""

import pytest
from extension_support import FAULTS, assert_shrunk_and_saved, kernel, run


def fuzz_until(done, folder, name):
    """Resumes a short campaign, so that a slow machine only takes longer."""
    for seconds in [1, 2, 4, 8, 16, 32]:
        report = run(folder, "fuzz", *kernel(name), "--seconds", seconds, "--jobs", 1, "--seeds", "none")
        assert report["errors"] == []
        if done(report):
            break
    return report


def test_the_correct_kernel_passes(tmp_path):
    report = fuzz_until(lambda report: report["passed"] > 2000, tmp_path, "correct")
    assert report["exit"] == 0
    assert report["passed"] > 2000


@pytest.mark.parametrize(("name", "key", "fewest"), FAULTS)
def test_a_fault_in_each_output_is_found(tmp_path, name, key, fewest):
    report = fuzz_until(lambda report: report["findings"], tmp_path, name)
    assert [each["key"] for each in report["findings"]] == [key]
    assert_shrunk_and_saved(tmp_path, report["findings"][0], name, fewest)
