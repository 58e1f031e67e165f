set(separate --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_install.py
             --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_parser_fuzzers.py)
quantfuzz_add_pytest(files.commands ${separate})
quantfuzz_add_pytest(files.install -o python_files=test_install.py)
set(tests files.commands files.install)
if(QUANTFUZZ_BUILD_FUZZERS)
  quantfuzz_add_pytest(files.parser_fuzzers -o python_files=test_parser_fuzzers.py)
endif()
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT
  "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}" "QUANTFUZZ_CMAKE=${CMAKE_COMMAND}")
