# shellcheck shell=bash
# Build, then run all tests through CTest. Arguments go to ctest.
build_preset default
ctest --preset default --parallel "$(nproc)" "$@"
