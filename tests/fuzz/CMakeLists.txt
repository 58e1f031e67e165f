include(GoogleTest)

add_executable(fuzz_test input_test.cpp mutator_test.cpp)
target_link_libraries(fuzz_test PRIVATE quantfuzz_fuzzer quantfuzz_harness quantfuzz_kernels GTest::gtest_main)
gtest_discover_tests(fuzz_test TEST_PREFIX fuzz. DISCOVERY_MODE PRE_TEST)

# One kernel, built in the three ways that a user may supply it: plain, instrumented, and linked into a fuzz
# program.
foreach(name faulty_plugin faulty_plugin_instrumented)
  add_library(${name} MODULE faulty_plugin.c)
  target_link_libraries(${name} PRIVATE quantfuzz_headers m)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
target_compile_options(faulty_plugin_instrumented PRIVATE ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS})
quantfuzz_add_fuzzer(faulty_fuzzer faulty_plugin.c)
quantfuzz_add_fuzzer(trapping_fuzzer trapping_plugin.cpp)

quantfuzz_add_pytest(fuzz)
