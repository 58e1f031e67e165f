include(GoogleTest)

add_executable(harness_test findings_test.cpp planted.cpp ports_test.cpp triage_test.cpp)
target_link_libraries(harness_test PRIVATE quantfuzz_properties quantfuzz_harness quantfuzz_kernels GTest::gmock GTest::gtest_main)
gtest_discover_tests(harness_test TEST_PREFIX harness. DISCOVERY_MODE PRE_TEST)

quantfuzz_add_pytest(harness.commands)
add_test(NAME corpus.regressions COMMAND quantfuzz replay ${PROJECT_SOURCE_DIR}/corpus/regressions)
