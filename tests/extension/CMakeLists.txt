# A second build of the programs, with contract3.cpp linked in. They get their own folder, because each looks
# for the others next to itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/extension)

# The manual's example is compiled from its text, so that it stays true.
set(manual ${PROJECT_SOURCE_DIR}/docs/adding-an-operator.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" example "${text}")
string(REPLACE define_percent_quant define_manual_example example "${example}")
file(CONFIGURE OUTPUT manual_example.cpp CONTENT "${example}" @ONLY)

add_library(extension_contract OBJECT contract3.cpp ${CMAKE_CURRENT_BINARY_DIR}/manual_example.cpp)
target_link_libraries(extension_contract PRIVATE quantfuzz_oracle)

function(add_extended_program name)
  add_executable(extension_${name})
  set_target_properties(extension_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(extension_${name} PRIVATE extension_contract ${ARGN})
endfunction()

add_extended_program(quantfuzz quantfuzz_cli quantfuzz_harness quantfuzz_kernels)
add_extended_program(oracle_cast quantfuzz_harness)
target_sources(extension_oracle_cast PRIVATE ../oracle/oracle_cast.cpp)

add_library(extension_kernels MODULE kernels.c)
target_link_libraries(extension_kernels PRIVATE quantfuzz_headers m)
target_compile_options(extension_kernels PRIVATE -ffp-contract=off)
set_target_properties(extension_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

quantfuzz_add_pytest(extension.commands --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_extension_fuzz.py)
if(QUANTFUZZ_BUILD_FUZZERS)
  add_extended_program(quantfuzz-sanitized quantfuzz_cli quantfuzz_harness quantfuzz_kernels)
  target_sources(extension_quantfuzz-sanitized PRIVATE ${PROJECT_SOURCE_DIR}/fuzz/sanitized_options.cpp)
  target_link_options(extension_quantfuzz-sanitized PRIVATE ${QUANTFUZZ_SANITIZE})
  add_extended_program(quantfuzz-fuzz quantfuzz_fuzzer quantfuzz_harness quantfuzz_kernels)
  target_link_options(extension_quantfuzz-fuzz PRIVATE ${QUANTFUZZ_FUZZ_LINK_OPTIONS})
  quantfuzz_add_pytest(extension.fuzz -o python_files=test_extension_fuzz.py)
endif()

# Release 1's callers and files must work unchanged with the extended contract.
add_test(NAME extension.release1 COMMAND ${QUANTFUZZ_PYTHON} -m pytest -q ${PROJECT_SOURCE_DIR}/tests/release1/test_release1_cases.py
         ${PROJECT_SOURCE_DIR}/tests/release1/test_release1_plugins.py ${PROJECT_SOURCE_DIR}/tests/release1/test_release1_files.py)
set_tests_properties(extension.release1 PROPERTIES
  ENVIRONMENT "QUANTFUZZ_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONDONTWRITEBYTECODE=1")
