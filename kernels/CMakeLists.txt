# quantfuzz_add_kernels_variant(NAME [OPTIONS flags...] [DEFINITIONS ...]) builds the ports as the static
# library NAME. OPTIONS are compile flags only: a program that needs them for linking adds them itself. The
# definition QUANTFUZZ_TARGETS=HWY_AVX2 (or any mask of Highway targets) builds only those targets and the
# portable one.
function(quantfuzz_add_kernels_variant name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;DEFINITIONS")
  # The slowest file comes first, so that a parallel build does not end waiting for it.
  set(sources simd/table.cpp antiquant.cpp arguments.cpp block_antiquant.cpp dynamic_quant.cpp ggml.cpp group_index.cpp
              group_quant.cpp narrow.cpp parallel.cpp per_token_quant.cpp pipeline.cpp plan.cpp quantize.cpp strips.cpp
              targets.cpp tile_walker.cpp tiling.cpp)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${name} STATIC ${sources})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_compile_options(${name} PRIVATE ${arg_OPTIONS} -idirafter${CMAKE_CURRENT_FUNCTION_LIST_DIR}/stand_ins)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND arg_OPTIONS MATCHES "sanitize=[^;]*undefined")
    set(ignorelist ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sanitizer_ignorelist.txt)
    target_compile_options(${name} PRIVATE -fsanitize-ignorelist=${ignorelist})
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND arg_OPTIONS MATCHES "sanitize=[^;]*fuzzer")
    set(ignorelist ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/coverage_ignorelist.txt)
    target_compile_options(${name} PRIVATE -fsanitize-coverage-ignorelist=${ignorelist})
  endif()
  target_compile_definitions(${name} PRIVATE ${arg_DEFINITIONS})
  target_link_libraries(${name} PUBLIC quantfuzz_headers PRIVATE hwy::hwy hwy::hwy_contrib Threads::Threads)
endfunction()

quantfuzz_add_kernels_variant(quantfuzz_kernels)
add_library(quantfuzz::kernels ALIAS quantfuzz_kernels)
