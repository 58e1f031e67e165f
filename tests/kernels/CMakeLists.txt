include(GoogleTest)

add_library(kernels_test_support OBJECT block_call.cpp call.cpp)
target_link_libraries(kernels_test_support PUBLIC quantfuzz_headers)

add_executable(kernels_test agreement_test.cpp block_refusal_test.cpp block_test.cpp division_test.cpp plan_test.cpp
               process_test.cpp refusal_test.cpp threads_test.cpp token_multiplier_test.cpp)
target_link_libraries(kernels_test PRIVATE kernels_test_support quantfuzz::kernels GTest::gtest_main Threads::Threads)
gtest_discover_tests(kernels_test TEST_PREFIX kernels. DISCOVERY_MODE PRE_TEST)

# ThreadSanitizer's runtime comes in the same package as libFuzzer. One SIMD target keeps the build short.
if(QUANTFUZZ_BUILD_FUZZERS)
  quantfuzz_add_kernels_variant(quantfuzz_kernels_tsan OPTIONS -fsanitize=thread -O1
                                DEFINITIONS "QUANTFUZZ_TARGETS=HWY_AVX2|HWY_NEON_WITHOUT_AES")
  add_executable(kernels_tsan_test threads_test.cpp)
  target_compile_options(kernels_tsan_test PRIVATE -fsanitize=thread -O1)
  target_link_options(kernels_tsan_test PRIVATE -fsanitize=thread)
  target_link_libraries(kernels_tsan_test PRIVATE kernels_test_support quantfuzz_kernels_tsan GTest::gtest_main)
  gtest_discover_tests(kernels_tsan_test TEST_PREFIX kernels.tsan. DISCOVERY_MODE PRE_TEST)
endif()
