# The mutants depend on the plug-in ABI alone, and never ship in the kernel library.
set(sources block_catalog.cpp catalog.cpp controls.cpp
    kernels/antiquant.cpp kernels/ascend_quant.cpp kernels/casts.cpp kernels/group_quant.cpp
    kernels/group_traps.cpp kernels/per_token_quant.cpp kernels/quantize.cpp kernels/validate.cpp
    kernels/block_antiquant.cpp kernels/block_arithmetic.cpp kernels/block_casts.cpp kernels/block_quantize.cpp
    kernels/block_storage.cpp kernels/block_tiles.cpp kernels/dynamic_quant.cpp kernels/dynamic_validate.cpp
    kernels/fused.cpp kernels/smoothing.cpp kernels/tile_scale.cpp)
add_library(quantfuzz_mutants STATIC ${sources})
target_link_libraries(quantfuzz_mutants PUBLIC quantfuzz_headers Threads::Threads)
set_target_properties(quantfuzz_mutants PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(quantfuzz_mutant_plugin MODULE plugin.cpp)
target_link_libraries(quantfuzz_mutant_plugin PRIVATE quantfuzz_mutants)
set_target_properties(quantfuzz_mutant_plugin PROPERTIES OUTPUT_NAME quantfuzz_mutant
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The mutants as a libFuzzer program. It has no sanitizer, because no other test method that quantfuzz-mutants
# compares has one.
add_executable(quantfuzz-mutant-fuzzer plugin.cpp ${sources})
target_compile_options(quantfuzz-mutant-fuzzer PRIVATE -fsanitize=fuzzer-no-link
                       -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
target_link_options(quantfuzz-mutant-fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(quantfuzz-mutant-fuzzer PRIVATE quantfuzz_fuzzer quantfuzz_harness quantfuzz_kernels)

# quantfuzz-mutants runs the RapidCheck properties as one of its test methods, and those are built only with
# the tests.
if(NOT QUANTFUZZ_BUILD_TESTS)
  return()
endif()
add_library(quantfuzz_matrix STATIC matrix/budget.cpp matrix/matrix.cpp matrix/processes.cpp matrix/methods.cpp matrix/usual_test.cpp)
target_link_libraries(quantfuzz_matrix PUBLIC quantfuzz_mutants quantfuzz_properties quantfuzz_harness quantfuzz_kernels)

add_executable(quantfuzz-mutants matrix/main.cpp matrix/tables.cpp)
target_link_libraries(quantfuzz-mutants PRIVATE quantfuzz_matrix CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(quantfuzz-mutants quantfuzz-mutant-fuzzer)
# These two files need no speed, and optimizing CLI11 and the JSON library would take most of their compile
# time.
set_source_files_properties(matrix/main.cpp matrix/tables.cpp PROPERTIES COMPILE_OPTIONS -O0)
