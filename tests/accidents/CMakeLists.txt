add_library(accident_plugin MODULE accident_plugin.c)
target_link_libraries(accident_plugin PRIVATE quantfuzz_headers m)
add_library(sync_logger MODULE sync_logger.c)
set_target_properties(accident_plugin sync_logger PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib C_VISIBILITY_PRESET default)

quantfuzz_add_pytest(accidents)
set_property(TEST accidents APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
