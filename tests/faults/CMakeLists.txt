quantfuzz_add_pytest(faults)
set_property(TEST faults APPEND PROPERTY ENVIRONMENT
  PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/blocks "CC=${CMAKE_C_COMPILER}")
