"""An install that has been moved, and a project outside the tree that uses it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from file_tools import BIN, passes

CMAKE = Path(os.environ["QUANTFUZZ_CMAKE"])
HAS_FUZZERS = (BIN / "quantfuzz-fuzz-quantize").exists()
PORTS_PROJECT = """cmake_minimum_required(VERSION 3.25)
project(ports CXX)
find_package(quantfuzz 0.1 REQUIRED)
add_executable(ports ports.cpp)
target_link_libraries(ports PRIVATE quantfuzz::kernels)
"""
PORTS_SOURCE = """#include <quantfuzz/kernels.h>
int main() {
  using namespace quantfuzz;
  const float x[] = {1, 5, 1000}, scale = 2;
  const std::int64_t three[] = {3};
  signed char y[3] = {};
  const Status status =
      quantize({x, DType::float32, three}, {&scale, DType::float32, {}}, {}, {y, DType::int8, three});
  return status.ok() && y[0] == 0 && y[1] == 2 && y[2] == 127 ? 0 : 1;
}
"""


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of(CMAKE, "--install", BIN.parent, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


def build(project, prefix):
    output_of(CMAKE, "-S", project, "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(CMAKE, "--build", "build")


def test_programs_need_only_the_install_and_the_system(prefix):
    for program in (prefix / "bin").iterdir():
        lines = output_of(program, env={"LD_TRACE_LOADED_OBJECTS": "1"}).splitlines()
        libraries = [line.split(" => ")[1] for line in lines if " => " in line]
        assert libraries
        assert b"$ORIGIN/../lib/quantfuzz\0" in program.read_bytes(), "no other folder is searched"
        assert all(path.startswith((str(prefix), "/lib", "/usr/lib")) for path in libraries), libraries


def test_the_main_job_runs(prefix):
    program = prefix / "bin/quantfuzz"
    passes("replay", prefix / "share/quantfuzz/corpus/regressions", program=program)
    passes("check", "--op", "ascend_quant", "--sizes", "small", "--seconds", "0.3", program=program)
    if HAS_FUZZERS:
        passes("fuzz", "--op", "ascend_quant", "--seconds", "2", "--jobs", "1", program=program)


def test_the_example_builds_and_passes_its_tests(prefix):
    shutil.copytree(prefix / "share/quantfuzz/examples/plugin", "example")
    build("example", prefix)
    log = output_of(CMAKE.with_name("ctest"), "--test-dir", "build", "--output-on-failure")
    assert "my_quantize.check" in log
    assert ("my_quantize.fuzz" in log) == HAS_FUZZERS


def test_the_ports_link(prefix):
    Path("CMakeLists.txt").write_text(PORTS_PROJECT)
    Path("ports.cpp").write_text(PORTS_SOURCE)
    build(".", prefix)
    output_of("build/ports", env={})
