include(GoogleTest)

add_executable(ascend_test casts_test.cpp registers_test.cpp rules_test.cpp vectors_test.cpp)
target_compile_definitions(ascend_test PRIVATE __NPU_ARCH__=3510)
target_compile_options(ascend_test PRIVATE -O0 -fno-strict-aliasing)
target_link_libraries(ascend_test PRIVATE quantfuzz_ascendc quantfuzz_oracle GTest::gmock GTest::gtest_main)
add_test(NAME ascend.model COMMAND ascend_test)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ascend)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/ascend examples)
quantfuzz_add_ascend_kernel(ascend_faulty ARCH 2201 SOURCES faulty.cpp)

set(QUANTFUZZ_ASCEND_SOURCES $ENV{QUANTFUZZ_ASCEND_SOURCES} CACHE PATH "A folder that holds the source kernels")
if(QUANTFUZZ_ASCEND_SOURCES)
  add_subdirectory(sources)
endif()

quantfuzz_add_pytest(ascend.commands)
set_property(TEST ascend.commands APPEND PROPERTY ENVIRONMENT "QUANTFUZZ_CMAKE=${CMAKE_COMMAND}")
