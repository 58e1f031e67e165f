include(GoogleTest)

add_executable(oracle_test exact_test.cpp registry_test.cpp tiers_test.cpp)
target_include_directories(oracle_test SYSTEM PRIVATE ${QUANTFUZZ_BOOST_INCLUDE_DIR})
target_link_libraries(oracle_test PRIVATE quantfuzz_harness quantfuzz_kernels GTest::gtest_main)
gtest_discover_tests(oracle_test TEST_PREFIX oracle. DISCOVERY_MODE PRE_TEST)

add_executable(oracle_cast oracle_cast.cpp)
target_link_libraries(oracle_cast PRIVATE quantfuzz_harness)
quantfuzz_add_pytest(oracle.witness)
