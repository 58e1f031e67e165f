quantfuzz_add_pytest(simd)
set_property(TEST simd APPEND PROPERTY ENVIRONMENT
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/blocks "CC=${CMAKE_C_COMPILER}")
