# The engine. It names the ports in subject/ports.cpp but does not link them: each program picks the build of the
# kernels that it wants (plain, sanitized, for coverage), and lists it after this library.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/harness/(cli|timing)/")
add_library(quantfuzz_harness STATIC ${engine_sources})
target_link_libraries(quantfuzz_harness
  PUBLIC quantfuzz_oracle Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/bench_command")
add_library(quantfuzz_cli OBJECT ${cli_sources})
target_link_libraries(quantfuzz_cli PUBLIC quantfuzz_harness PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
if(QUANTFUZZ_BUILD_BENCH)
  target_sources(quantfuzz_cli PRIVATE cli/bench_command.cpp timing/timing.cpp)
  target_link_libraries(quantfuzz_cli PRIVATE benchmark::benchmark)
endif()
target_compile_definitions(quantfuzz_cli PRIVATE QUANTFUZZ_VERSION="${PROJECT_VERSION}")

add_executable(quantfuzz)
target_link_libraries(quantfuzz PRIVATE quantfuzz_cli quantfuzz_harness quantfuzz_kernels)
