# Most of a source file's compile time goes to headers and templates that its neighbours use too. So the sources of
# one folder are compiled as one unit, and the larger targets precompile the headers that all their files use.
# -DQUANTFUZZ_UNITY_BUILD=OFF and -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turn these off.
option(QUANTFUZZ_UNITY_BUILD "Compile the sources of each folder as one unit" ON)

foreach(target quantfuzz_oracle quantfuzz_harness quantfuzz_cli quantfuzz_fuzzer quantfuzz_readers_fuzzed
               quantfuzz_properties quantfuzz_matrix quantfuzz_kernels quantfuzz_kernels_fuzzed quantfuzz_ascendc)
  if(NOT TARGET ${target})
    continue()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${QUANTFUZZ_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${source_dir})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    # These folders use nlohmann/json, whose parser and printer take seconds to compile in each unit.
    if(group MATCHES "^(files|identify|report|campaign|dump)$")
      set(group json)
    endif()
    # The operators' files define private functions with the same names, such as y_formula, which would
    # collide in a unity build. Highway compiles simd/table.cpp once for each target by including it again.
    if(NOT group MATCHES "^(operators|simd)$")
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endforeach()

# main.cpp only parses the arguments, and optimizing CLI11 takes longer than compiling all the commands.
set_source_files_properties(harness/cli/main.cpp TARGET_DIRECTORY quantfuzz_cli PROPERTIES COMPILE_OPTIONS -O0)

foreach(target quantfuzz_oracle quantfuzz_harness)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional>
                            <map> <memory> <optional> <set> <span> <string> <vector> <fmt/format.h> <fmt/ranges.h>
                            ${PROJECT_SOURCE_DIR}/oracle/operator.h)
  # With a timestamp, the precompiled header would differ in every build, and every file that uses it would
  # miss the compiler cache.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endforeach()
