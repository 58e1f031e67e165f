include("${CMAKE_CURRENT_LIST_DIR}/Fuzzer.cmake")

# Sets `result` to the language that links a fuzzer of these sources, or to "" if clang does not compile them.
function(_quantfuzz_fuzzer_language result)
  set(c_sources ${ARGN})
  set(other_sources ${ARGN})
  list(FILTER c_sources INCLUDE REGEX "\\.c$")
  list(FILTER other_sources EXCLUDE REGEX "\\.[ch]$")
  if((c_sources AND NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
     OR (other_sources AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
    set(${result} "" PARENT_SCOPE)
  elseif(other_sources)
    set(${result} CXX PARENT_SCOPE)
  else()
    set(${result} C PARENT_SCOPE)
  endif()
endfunction()

# Sets QUANTFUZZ_HAS_LIBFUZZER_<language>. Finding clang is not enough, because some systems package its
# sanitizers and libFuzzer separately.
function(_quantfuzz_check_libfuzzer language)
  include(CheckSourceCompiles)
  list(JOIN QUANTFUZZ_FUZZ_LINK_OPTIONS " " CMAKE_REQUIRED_FLAGS)
  set(CMAKE_REQUIRED_QUIET ON)
  check_source_compiles(${language} [[
    #ifdef __cplusplus
    extern "C"
    #endif
    int LLVMFuzzerTestOneInput(void) { return 0; }
  ]] QUANTFUZZ_HAS_LIBFUZZER_${language})
endfunction()

# quantfuzz_add_kernel(NAME SOURCE... [INCLUDE_DIRECTORIES ...] [COMPILE_OPTIONS ...] [LIBRARIES ...]
#                      [CHECK_OPTIONS ...])
# The sources declare their kernels with QF2_PLUGIN or QF_PLUGIN. This makes
#   libNAME.so, the plug-in, and the test NAME.check, which runs `quantfuzz check CHECK_OPTIONS` on it;
# and with clang also
#   libNAME_sanitized.so, instrumented for `quantfuzz fuzz --kernel`;
#   NAME_fuzzer, a libFuzzer program, and the test NAME.fuzz, a short run of it.
function(quantfuzz_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INCLUDE_DIRECTORIES;COMPILE_OPTIONS;LIBRARIES;CHECK_OPTIONS")
  set(sources ${arg_UNPARSED_ARGUMENTS})
  if(NOT sources)
    message(FATAL_ERROR "quantfuzz_add_kernel(${name}) needs a source file")
  endif()

  add_library(${name} MODULE ${sources})
  add_test(NAME ${name}.check COMMAND quantfuzz::quantfuzz check --kernel $<TARGET_FILE:${name}> ${arg_CHECK_OPTIONS})
  set(targets ${name})

  _quantfuzz_fuzzer_language(language ${sources})
  if(language)
    _quantfuzz_check_libfuzzer(${language})
  endif()
  if(NOT TARGET quantfuzz::fuzzer)
    message(STATUS "quantfuzz: skipping ${name}_fuzzer: this quantfuzz was built without its fuzzers")
  elseif(NOT language OR NOT QUANTFUZZ_HAS_LIBFUZZER_${language})
    message(STATUS "quantfuzz: skipping ${name}_fuzzer: it needs clang, with libFuzzer and the sanitizers")
  else()
    add_library(${name}_sanitized MODULE ${sources})
    target_compile_options(${name}_sanitized PRIVATE ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS} ${QUANTFUZZ_FUZZ_TRACE_OPTIONS})
    quantfuzz_add_fuzzer(${name}_fuzzer ${sources})
    set_target_properties(${name}_fuzzer PROPERTIES LINKER_LANGUAGE ${language})
    add_test(NAME ${name}.fuzz COMMAND ${name}_fuzzer -runs=10000 -seed=1)
    list(APPEND targets ${name}_sanitized ${name}_fuzzer)
  endif()

  foreach(target IN LISTS targets)
    target_include_directories(${target} PRIVATE ${arg_INCLUDE_DIRECTORIES})
    target_compile_options(${target} PRIVATE ${arg_COMPILE_OPTIONS})
    target_link_libraries(${target} PRIVATE quantfuzz::plugin ${arg_LIBRARIES} m)
  endforeach()
endfunction()
