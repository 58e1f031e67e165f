quantfuzz_add_pytest(blocks --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_block_fuzzing.py)
set(tests blocks)
if(QUANTFUZZ_BUILD_FUZZERS)
  quantfuzz_add_pytest(blocks.fuzzing -o python_files=test_block_fuzzing.py)
  list(APPEND tests blocks.fuzzing)
endif()
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT
  PYTHONPATH=${PROJECT_BINARY_DIR}/python "CC=${CMAKE_C_COMPILER}")
