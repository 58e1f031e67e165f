"""An install that has been moved, and a project outside the tree that uses it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from file_tools import BIN, ROOT, passes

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
# For each bundled library, a phrase of its licence.
LICENCES = {
    "highway": "Apache",
    "fmt": "Victor Zverovich",
    "nlohmann_json": "Niels Lohmann",
    "cli11": "University of Cincinnati",
    "boost": "Boost Software License",
    "gcc": "GCC RUNTIME LIBRARY EXCEPTION",
}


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


def build(project, prefix, *options):
    output_of(CMAKE, "-S", project, "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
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


@pytest.mark.skipif(
    not HAS_FUZZERS or not list(Path("/usr/lib/llvm-14").glob("lib/clang/*/lib/linux/libclang_rt.fuzzer-*")),
    reason="needs the fuzzers, and Debian's clang-14 and libclang-rt-14-dev",
)
def test_the_example_fuzzes_with_clang_14(prefix):
    build(prefix / "share/quantfuzz/examples/plugin", prefix, "-DCMAKE_C_COMPILER=/usr/lib/llvm-14/bin/clang")
    log = output_of(CMAKE.with_name("ctest"), "--test-dir", "build", "--verbose", "-R", "my_quantize.fuzz")
    assert "Done 10000 runs" in log


def test_the_ports_link(prefix):
    Path("CMakeLists.txt").write_text(PORTS_PROJECT)
    Path("ports.cpp").write_text(PORTS_SOURCE)
    build(".", prefix)
    output_of("build/ports", env={})


def assert_licences(folder, phrases):
    assert {path.name for path in folder.iterdir()} == phrases.keys()
    for name, phrase in [*phrases.items(), ("gcc", "Version 3, 29 June 2007")]:
        texts = [path.read_text() for path in (folder / name).rglob("*") if path.is_file()]
        assert any(phrase in text for text in texts), name


def test_an_install_has_the_licences_of_what_it_bundles(prefix):
    runtimes = {"compiler_rt": "LLVM"} if HAS_FUZZERS else {}
    assert_licences(prefix / "share/doc/quantfuzz/licenses", LICENCES | runtimes)


@pytest.mark.skipif(not (BIN.parent / "python").exists(), reason="needs the Python package")
def test_a_wheel_has_the_licences_of_what_it_bundles():
    output_of(CMAKE, "--install", BIN.parent, "--component", "wheel", "--prefix", Path.cwd())
    bindings = {"nanobind": "Wenzel Jakob", "robin_map": "Permission is hereby granted"}
    assert_licences(Path("quantfuzz/licenses"), LICENCES | bindings)


def copy_licences(origin, files="", **environment):
    call = f'quantfuzz_copy_licences(library "{Path(origin).absolute()}" "{Path.cwd()}/out" "{files}")'
    Path("copy.cmake").write_text(f'include("{ROOT}/cmake/CopyLicences.cmake")\n{call}')
    command = [CMAKE, "-P", "copy.cmake"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("origin", "licence"),
    [
        ("library-src", "library-src/LICENSE.txt"),
        ("site-packages/library/cmake", "site-packages/library-1.0.dist-info/licenses/LICENSE.txt"),
    ],
)
def test_the_licence_of_a_fetched_tree_or_a_python_package_is_found(origin, licence):
    Path(origin).mkdir(parents=True)
    Path(licence).parent.mkdir(parents=True, exist_ok=True)
    Path(licence).write_text("terms")
    assert copy_licences(origin).returncode == 0
    assert Path("out/library/LICENSE.txt").read_text() == "terms"


@pytest.mark.skipif(not Path("/usr/share/doc/dpkg/copyright").exists(), reason="needs Debian or Ubuntu")
def test_a_debian_package_gives_its_copyright_file_and_the_licences_that_it_cites():
    assert copy_licences("/usr/bin/dpkg").returncode == 0
    assert "dpkg" in Path("out/library/copyright").read_text()
    assert "GNU GENERAL PUBLIC LICENSE" in Path("out/library/GPL-2").read_text()


def test_a_missing_licence_stops_an_archive_until_it_is_named():
    Path("library.so").touch()
    install = copy_licences("library.so")
    assert (install.returncode, "-DQUANTFUZZ_LICENCES_library" in install.stderr) == (0, True)
    assert copy_licences("library.so", QUANTFUZZ_REQUIRE_LICENCES="1").returncode != 0

    Path("terms").write_text("terms")
    assert (
        copy_licences("library.so", Path("terms").absolute(), QUANTFUZZ_REQUIRE_LICENCES="1").returncode == 0
    )
    assert Path("out/library/terms").read_text() == "terms"
