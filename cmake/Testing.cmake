enable_testing()
find_program(QUANTFUZZ_PYTHON NAMES python3 python REQUIRED DOC "A Python with pytest, NumPy and ml_dtypes")

# Adds one test that runs the current folder's pytest files, which find the programs through QUANTFUZZ_BIN.
function(quantfuzz_add_pytest name)
  add_test(NAME ${name} COMMAND ${QUANTFUZZ_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "QUANTFUZZ_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONDONTWRITEBYTECODE=1")
endfunction()
