cmake_minimum_required(VERSION 3.25)
project(quantfuzz VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fuzzing and differential testing for quantization kernels")

option(QUANTFUZZ_BUILD_FUZZERS "Build the libFuzzer targets and the mutants (needs clang)" ON)
option(QUANTFUZZ_BUILD_TESTS "Build the tests and the RapidCheck properties" ON)
option(QUANTFUZZ_BUILD_BENCH "Build the benchmark" ON)
option(QUANTFUZZ_BUILD_PYTHON "Build the Python extension" OFF)
option(QUANTFUZZ_WERROR "Treat warnings as errors" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
if(QUANTFUZZ_BUILD_TESTS)
  enable_testing()
endif()

add_subdirectory(kernels)
add_subdirectory(oracle)
if(QUANTFUZZ_BUILD_TESTS)
  add_subdirectory(tests/kernels)
endif()
if(QUANTFUZZ_BUILD_BENCH)
  add_subdirectory(bench)
endif()
