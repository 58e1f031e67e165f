include(GoogleTest)

add_executable(mutants_test mutants_test.cpp)
target_link_libraries(mutants_test PRIVATE quantfuzz_matrix GTest::gtest_main)
target_compile_definitions(mutants_test PRIVATE QUANTFUZZ_CASES="${PROJECT_SOURCE_DIR}/corpus/regressions/mutants")
gtest_discover_tests(mutants_test TEST_PREFIX mutants. DISCOVERY_MODE PRE_TEST)

quantfuzz_add_pytest(mutants.commands)
