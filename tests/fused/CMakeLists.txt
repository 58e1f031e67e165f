quantfuzz_add_pytest(fused)
set_property(TEST fused APPEND PROPERTY ENVIRONMENT
  PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/blocks "CC=${CMAKE_C_COMPILER}")
