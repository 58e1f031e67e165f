quantfuzz_add_pytest(identify)
# The kernels of other recipes are NumPy functions, so these tests use the Python package too.
set_property(TEST identify APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
