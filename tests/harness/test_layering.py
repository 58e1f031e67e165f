"""Which folder may include which. docs/architecture.md shows the same table."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OPERATORS = "group_quant|quantize|ascend_quant|per_token_quant|antiquant|dynamic_quant"

# The layers, lowest first. A folder may include only from itself and from the rows before its own.
LAYERS = [
    ["include"],
    ["oracle", "kernels", "ascendc"],
    ["harness/base"],
    ["harness/storage"],
    ["harness/case"],
    ["harness/files"],
    ["harness/subject"],
    ["harness/generate", "harness/judge"],
    ["harness/shrink", "harness/finding"],
    ["harness/explain", "harness/report"],
    ["harness/triage"],
    ["harness/identify"],
    ["harness/check", "harness/campaign", "harness/sweep", "harness/dump", "harness/timing"],
    ["harness/cli", "python", "fuzz", "props", "bench", "examples"],
    ["mutants"],
    ["tests"],
]
LEVEL = {folder: level for level, row in enumerate(LAYERS) for folder in row}


def folder_of(path):
    return "/".join(path.parts[: 2 if path.parts[0] == "harness" else 1])


def sources(root, folder):
    return [path for path in (root / folder).rglob("*") if path.suffix in (".h", ".c", ".cpp", ".def")]


def included_files(root, path):
    for header in re.findall(r'#\s*include\s*[<"]([^">]+)', path.read_text()):
        for base in (path.parent, root, root / "include"):
            if (base / header).is_file():
                yield (base / header).resolve().relative_to(root.resolve())


def violations(root):
    # A project folder has a CMakeLists.txt. A build folder or an environment has none.
    tops = {path.parent.name for path in root.glob("*/CMakeLists.txt")} | {
        each.split("/")[0] for each in LEVEL
    }
    for path in (path for top in sorted(tops) for path in sources(root, top)):
        own = folder_of(path.relative_to(root))
        if own not in LEVEL:
            yield f"{own} has no layer"
            continue
        for other in map(folder_of, included_files(root, path)):
            if other != own and LEVEL.get(other, len(LAYERS)) >= LEVEL[own]:
                yield f"{path.relative_to(root)} includes {other}"


def test_every_folder_includes_only_the_layers_below_it():
    assert all(sources(ROOT, folder) for folder in LEVEL)
    assert list(violations(ROOT)) == []


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("harness/judge/a.cpp", "harness/triage/b.h", "harness/judge/a.cpp includes harness/triage"),
        ("harness/judge/a.cpp", "../generate/b.h", "harness/judge/a.cpp includes harness/generate"),
        ("harness/new/a.cpp", "vector", "harness/new has no layer"),
    ],
)
def test_an_upward_include_a_sideways_one_and_a_new_folder_are_caught(tmp_path, file, header, complaint):
    for name, text in [
        ("harness/triage/b.h", ""),
        ("harness/generate/b.h", ""),
        (file, f'#include "{header}"'),
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(violations(tmp_path)) == [complaint]


@pytest.mark.parametrize(
    ("folder", "allowed"), [("oracle", {"types.h"}), ("kernels", {"types.h", "kernels.h"})]
)
def test_oracle_and_kernels_share_only_declarations(folder, allowed):
    included = {header for path in sources(ROOT, folder) for header in included_files(ROOT, path)}
    assert {header.name for header in included if header.parts[0] == "include"} == allowed


def test_only_the_ports_name_an_operator():
    naming = [path for path in sources(ROOT, "harness") if re.search(f'"({OPERATORS})"', path.read_text())]
    assert naming == [ROOT / "harness/subject/ports.cpp"]


def test_only_the_subprocess_helper_forks():
    paths = [
        path for folder in ("harness", "fuzz", "mutants/matrix", "python") for path in sources(ROOT, folder)
    ]
    forking = [path for path in paths if re.search(r"\bv?fork\(", path.read_text())]
    # That header is the text of the C test that `replay --emit-c` prints.
    forking.remove(ROOT / "harness/dump/c_test_runner.h")
    assert forking == [ROOT / "harness/base/subprocess.cpp"]
