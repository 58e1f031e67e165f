include(GoogleTest)

add_executable(release1_test kernels_test.cpp)
target_link_libraries(release1_test PRIVATE quantfuzz::kernels GTest::gtest_main)
gtest_discover_tests(release1_test TEST_PREFIX release1. DISCOVERY_MODE PRE_TEST)

add_library(release1_ports STATIC ports.cpp)
target_link_libraries(release1_ports PRIVATE quantfuzz::kernels)
add_library(release1_recorder MODULE recorder.cpp)
add_library(release1_strict MODULE strict_plugin.c)
foreach(name release1_ports release1_recorder release1_strict)
  target_include_directories(${name} BEFORE PRIVATE frozen)
endforeach()

# A user who rebuilds a plug-in compiles the old source against the new header.
add_library(release1_strict_rebuilt MODULE strict_plugin.c)
target_link_libraries(release1_strict_rebuilt PRIVATE quantfuzz_headers)
set_target_properties(release1_strict release1_strict_rebuilt PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

foreach(name release1_recorder release1_strict release1_strict_rebuilt)
  target_link_libraries(${name} PRIVATE release1_ports)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()

quantfuzz_add_pytest(release1.commands --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_release1_campaign.py
                     --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_release1_python.py)
if(QUANTFUZZ_BUILD_FUZZERS)
  quantfuzz_add_pytest(release1.campaign -o python_files=test_release1_campaign.py)
endif()
if(QUANTFUZZ_BUILD_PYTHON)
  quantfuzz_add_pytest(release1.python -o python_files=test_release1_python.py)
  set_property(TEST release1.python APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
