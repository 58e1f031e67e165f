add_executable(ascend_test casts_test.cpp registers_test.cpp rules_test.cpp tiling_test.cpp vectors_test.cpp)
target_compile_definitions(ascend_test PRIVATE __NPU_ARCH__=3510)
target_compile_options(ascend_test PRIVATE -O0 -fno-strict-aliasing)
target_link_libraries(ascend_test PRIVATE quantfuzz_ascendc quantfuzz_oracle GTest::gmock GTest::gtest_main)
add_test(NAME ascend.model COMMAND ascend_test)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ascend)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/ascend examples)

# Plain libraries, because fuzzers and tests for them would only repeat those of the examples.
foreach(name choices faulty)
  add_library(ascend_${name} MODULE ${name}.cpp)
  target_compile_definitions(ascend_${name} PRIVATE __NPU_ARCH__=2201)
  target_include_directories(ascend_${name} PRIVATE ${PROJECT_SOURCE_DIR}/ascendc/api)
  target_link_libraries(ascend_${name} PRIVATE quantfuzz_ascendc quantfuzz_headers)
endforeach()

set(QUANTFUZZ_ASCEND_SOURCES "" CACHE PATH "A folder that holds the source kernels")
if(DEFINED ENV{QUANTFUZZ_ASCEND_SOURCES})
  set_property(CACHE QUANTFUZZ_ASCEND_SOURCES PROPERTY VALUE "$ENV{QUANTFUZZ_ASCEND_SOURCES}")
endif()
if(QUANTFUZZ_ASCEND_SOURCES)
  add_subdirectory(sources)
endif()

quantfuzz_add_pytest(ascend.commands)
set_property(TEST ascend.commands APPEND PROPERTY ENVIRONMENT "QUANTFUZZ_CMAKE=${CMAKE_COMMAND}"
             "QUANTFUZZ_ASCEND_SOURCES=${QUANTFUZZ_ASCEND_SOURCES}")
