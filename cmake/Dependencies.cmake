# Highway before 1.3 has wrong bfloat16, float16 and uint8 demotions, so an older install is ignored.
find_package(hwy 1.3 CONFIG QUIET)
if(NOT hwy_FOUND)
  include(FetchContent)
  foreach(part EXAMPLES TESTS INSTALL)
    set(HWY_ENABLE_${part} OFF CACHE BOOL "")
  endforeach()
  # Fetch 1.4.0, because clang 22 cannot compile the x86 code of 1.3.0.
  FetchContent_Declare(highway GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.4.0
                       GIT_SHALLOW ON SYSTEM)
  # Build Highway without this project's warning flags.
  get_directory_property(our_options COMPILE_OPTIONS)
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
  FetchContent_MakeAvailable(highway)
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${our_options}")
  # The ports use only the thread pool of hwy_contrib. Its sorting code is slow to compile, so build the
  # library for one SIMD target.
  target_compile_definitions(hwy_contrib PRIVATE HWY_COMPILE_ONLY_STATIC)
  foreach(library hwy hwy_contrib)
    if(NOT TARGET hwy::${library})
      add_library(hwy::${library} ALIAS ${library})
    endif()
  endforeach()
endif()

find_package(Threads REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
# Only headers of Boost are used, and not every packaging of them has a CMake config.
find_path(QUANTFUZZ_BOOST_INCLUDE_DIR boost/multiprecision/cpp_int.hpp REQUIRED)

if(QUANTFUZZ_BUILD_TESTS)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck CONFIG REQUIRED)
endif()
if(QUANTFUZZ_BUILD_BENCH)
  find_package(benchmark CONFIG REQUIRED)
endif()
