"""The compiler cache, as ./run sets it up, with more than one checkout on a machine."""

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
