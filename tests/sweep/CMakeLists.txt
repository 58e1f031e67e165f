add_executable(sweep_test sweep_test.cpp)
target_compile_options(sweep_test PRIVATE -O0)
target_link_libraries(sweep_test PRIVATE quantfuzz_harness quantfuzz_kernels GTest::gtest_main)
add_test(NAME sweep COMMAND sweep_test)

quantfuzz_add_pytest(sweep.command)
