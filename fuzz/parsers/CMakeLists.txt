# A libFuzzer program for each reader of users' text and files. Only the readers are instrumented: at link
# time these objects replace the uninstrumented ones in the harness library.
file(GLOB readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/harness/case/*.cpp ${PROJECT_SOURCE_DIR}/harness/files/*.cpp)
add_library(quantfuzz_readers_fuzzed OBJECT ${readers})
target_link_libraries(quantfuzz_readers_fuzzed PUBLIC quantfuzz_harness PRIVATE nlohmann_json::nlohmann_json)
# Unlike a kernel, a parser is full of comparisons worth tracing. Optimizing the JSON library under the
# sanitizers would take a good part of the whole build.
set(options ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS})
list(FILTER options EXCLUDE REGEX "^-fno-sanitize-coverage|^-gline")
target_compile_options(quantfuzz_readers_fuzzed PRIVATE ${options} -O0)

add_custom_target(parser_fuzzers)
foreach(parser case_file filter npy recipe safetensors words)
  add_executable(parser-fuzz-${parser} ${parser}_target.cpp)
  target_link_options(parser-fuzz-${parser} PRIVATE ${QUANTFUZZ_FUZZ_LINK_OPTIONS})
  target_link_libraries(parser-fuzz-${parser} PRIVATE quantfuzz_readers_fuzzed nlohmann_json::nlohmann_json)
  add_dependencies(parser_fuzzers parser-fuzz-${parser})
endforeach()
