"""A plug-in with several kernels of one operator."""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from block_tools import BIN, ROOT, command, passes, refusal, report
from simd_tools import HERE, compiled, on, quick, variants

ROUNDERS = ["right", "truncates*", "ties_away"]


def test_each_cause_has_one_finding_that_names_its_variants():
    library = variants()
    result = report(*quick(library, *ROUNDERS), status=1)
    rounding = [each for each in result["findings"] if each["key"] == "quantize/rounding"]
    assert sorted(each["targets"] for each in rounding) == [["ties_away"], ["truncates", "truncates_too"]]
    assert len({each["file"] for each in rounding}) == 2
    for finding in rounding:
        assert command("replay", *on(library, finding["targets"][0]), finding["file"]).returncode == 1
    counts = {each["targets"][0]: each["failed"] for each in result["operators"]}
    assert [name for name, failed in counts.items() if failed == 0] == ["right"]
    first_lines = [each for each in command(*quick(library, *ROUNDERS)).stdout.splitlines() if "FAIL" in each]
    assert any("truncates_too" in each and "ties_away" not in each for each in first_lines)


def test_known_keys_match_one_variant_or_all():
    run = quick(variants(), *ROUNDERS)
    keys = {each["key"] for each in report(*run, status=1)["findings"]}
    assert command(*run, *(f"--known={key}" for key in keys)).returncode == 0
    truncating = [f"--known={key}@{name}" for key in keys for name in ("truncates", "truncates_too")]
    left = [each for each in report(*run, *truncating, status=1)["findings"] if not each.get("known")]
    assert {name for each in left for name in each["targets"]} == {"ties_away"}


def test_junit_has_a_test_for_each_variant():
    command(*quick(variants(), "right", "ties_away", "future"), "--junit", "out.xml")
    cases = list(ElementTree.parse("out.xml").iter("testcase"))

    def outcomes(name):
        return {child.tag for case in cases if name in case.get("name") for child in case} - {"system-out"}

    assert any("right" in case.get("name") for case in cases)
    assert [outcomes(name) for name in ("right", "ties_away", "future")] == [set(), {"failure"}, {"skipped"}]


def test_a_variant_for_another_cpu_is_shown_as_not_run():
    library = variants()
    done = command(*quick(library, "right", "future"))
    assert done.returncode == 0
    assert "not run" in done.stdout
    assert "avx1024" in refusal(*quick(library, "future"))
    assert "no kernel named 'neon*'" in refusal(*quick(library, "neon*"))


def test_identify_saves_one_recipe_for_each_group():
    command("identify", *on(variants(), "right", "strided", "ties_away"))
    assert sorted(path.name for path in Path("recipes").iterdir()) == [
        "quantize-ties_away.json",
        "quantize.json",
    ]
    assert json.loads(Path("recipes/quantize-ties_away.json").read_text())["ties"] == "away"


def test_against_finds_what_the_recipe_leaves_open():
    library = variants()
    passes(*quick(library, "right", "nan_is_zero"))
    passes(*quick(library, "right", "only_24"), "--against", "right")
    (finding,) = report(*quick(library, "nan_is_zero"), "--against", "right", status=1)["findings"]
    assert (finding["key"], finding["targets"]) == ("quantize/differs", ["nan_is_zero"])
    assert "nan" in Path(finding["file"]).read_text().lower()
    assert command("replay", *on(library, "nan_is_zero"), "--against=right", finding["file"]).returncode == 1


def test_against_compares_variants_that_no_recipe_fits():
    result = report(*quick(variants(), "truncates_too", "ties_away"), "--against", "truncates", status=1)
    assert [each["targets"] for each in result["findings"] if each["key"] == "quantize/differs"] == [
        ["ties_away"]
    ]


def test_rows_have_gaps_and_an_exact_length():
    result = report(*quick(variants(), "strided", "dense_*", "only_24"), status=1)
    assert {name for each in result["findings"] for name in each["targets"]} == {"dense_x", "dense_y"}
    assert all(each["passed"] > 10 for each in result["operators"])


def test_a_clobbered_register_is_named():
    done = command(*quick(variants(), "clobbers"))
    assert done.returncode == 1
    assert "quantize/registers" in done.stdout
    assert "r15" in done.stdout or "d15" in done.stdout


def test_a_row_function_needs_two_lines():
    passes(*quick(compiled(HERE / "row_function.c", "-ffp-contract=off"), "row"))


def test_the_guides_kernel_passes_as_c_and_as_cpp():
    source = ROOT / "examples/simd/quantize.c"
    passes("check", "--kernel", compiled(source), "--strict")
    passes(*quick(compiled("-xc++", "-std=c++20", "-w", source)))


@pytest.mark.skipif(
    not all(Path("/usr/include", each).exists() for each in ("xnnpack.h", "pthreadpool.h")),
    reason="libxnnpack-dev or libpthreadpool-dev is not installed",
)
def test_the_example_checks_xnnpack():
    done = subprocess.run(
        [ROOT / "examples/libraries/check.sh", "/usr", "--target", "xnnpack"],
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "CC": "gcc"},
        capture_output=True,
        text=True,
    )
    assert re.search(r"\d{3} passed, 0 failed", done.stdout), done.stdout + done.stderr
