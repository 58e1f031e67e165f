# shellcheck shell=bash
# Build everything, or the CMake targets named, into build/.
build_preset default "$@"
