# Most of a source file's compile time goes to the standard library and {fmt}, so the larger targets parse them once.
# -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turns this off.
foreach(target quantfuzz_oracle quantfuzz_harness quantfuzz_cli quantfuzz_fuzzer quantfuzz_readers_fuzzed)
  if(NOT TARGET ${target})
    continue()
  endif()
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional>
                            <map> <memory> <optional> <set> <span> <string> <vector> <fmt/format.h> <fmt/ranges.h>)
  # Otherwise the header differs from build to build, and nothing that uses it can come from a compiler cache.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endforeach()
