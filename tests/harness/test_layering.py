"""Which folder may know of which."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OPERATORS = "group_quant|quantize|ascend_quant|per_token_quant|antiquant"


def sources(folder):
    found = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp")]
    assert found
    return found


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("oracle", r"oracle/|quantfuzz/types\.h"),
        ("kernels", r"kernels/|hwy/|quantfuzz/(types|kernels)\.h"),
        ("include", r"quantfuzz/"),
    ],
)
def test_oracle_and_kernels_share_only_type_declarations(folder, allowed):
    for path in sources(folder):
        for header in re.findall(
            r'#include\s*[<"]((?:oracle|kernels|harness|quantfuzz|hwy|fuzz|\.\.)/[^">]+)', path.read_text()
        ):
            assert re.match(allowed, header), f"{path} includes {header}"


@pytest.mark.parametrize("folder", ["case", "shrink", "report", "explain", "judge", "generate"])
def test_the_engine_names_no_operator(folder):
    for path in sources(f"harness/{folder}"):
        assert not re.search(f'"({OPERATORS})"', path.read_text()), path
