"""How ./run sets up its compiler cache and its environments."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(checkout CXX)
add_library(part part.cpp)
target_precompile_headers(part PRIVATE <cstddef>)
target_compile_options(part PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
"""

BUILD = """
source "$0"
use_compiler_cache
cmake -G Ninja -B build -DCMAKE_CXX_COMPILER=clang++ "${cmake_options[@]}" && cmake --build build
"""


def build(checkout, source, cache):
    checkout.mkdir()
    (checkout / "CMakeLists.txt").write_text(PROJECT)
    (checkout / "part.cpp").write_text(source)
    (cache / "ccache.conf").write_text(f"base_dir = {checkout}\n")
    return subprocess.run(
        ["bash", "-c", BUILD, ROOT / "scripts/toolchain.sh"],
        cwd=checkout,
        env={**os.environ, "CCACHE_DIR": str(cache)},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is optional with plain CMake")
def test_a_checkout_builds_after_the_one_that_filled_the_cache_is_gone(tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    first = build(tmp_path / "first", "std::size_t one = 1;\n", cache)
    assert first.returncode == 0, first.stdout + first.stderr
    shutil.rmtree(tmp_path / "first")

    second = build(tmp_path / "second", "std::size_t two = 2;\n", cache)
    assert second.returncode == 0, second.stdout + second.stderr


def make_env(folder, installer):
    """`installer` is the body of a stand-in for micromamba, whose sixth argument is the prefix."""
    script = f'set -e; source "$0"; micromamba() {{ {installer}; }}; make_conda_env environment.yml env'
    (folder / "environment.yml").write_text("dependencies: []")
    command = ["bash", "-c", script, ROOT / "scripts/toolchain.sh"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_an_environment_of_the_users_own_is_left_alone(tmp_path):
    (tmp_path / "env/conda-meta").mkdir(parents=True)
    result = make_env(tmp_path, 'mkdir "$6"')
    assert (result.returncode, "not an environment that ./run made" in result.stderr) == (2, True)
    assert (tmp_path / "env/conda-meta").exists()


def test_an_interrupted_install_is_done_again(tmp_path):
    assert make_env(tmp_path, 'mkdir -p "$6/half"; false').returncode != 0
    assert make_env(tmp_path, 'mkdir "$6"').returncode == 0
    assert {path.name for path in tmp_path.rglob("*")} == {"environment.yml", "env", ".stamp"}
