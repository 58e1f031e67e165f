# Compiler settings that every target shares.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Without -ffp-contract=off a compiler may fuse a multiply with an add, even in intrinsics, and change results.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(QUANTFUZZ_WERROR)
  add_compile_options(-Werror)
  # A recent clang warns about a deprecated call inside libstdc++ 12's std::stable_sort. Turn that warning off
  # where it appears, or -Werror would fail the build.
  include(CheckCXXSourceCompiles)
  block()
    set(CMAKE_REQUIRED_FLAGS -Werror=deprecated-declarations)
    set(CMAKE_REQUIRED_QUIET ON)
    check_cxx_source_compiles([[
      #include <algorithm>
      int main() { int values[] = {2, 1}; std::stable_sort(values, values + 2); }]] QUANTFUZZ_LIBRARY_IS_QUIET)
  endblock()
  if(NOT QUANTFUZZ_LIBRARY_IS_QUIET)
    add_compile_options(-Wno-deprecated-declarations)
  endif()
endif()

set(QUANTFUZZ_SANITIZE -fsanitize=address,undefined,float-cast-overflow,alignment -fno-sanitize-recover=all)

# Project code includes by path from the root: "oracle/number.h", "quantfuzz/kernels.h".
add_library(quantfuzz_headers INTERFACE)
target_include_directories(quantfuzz_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
