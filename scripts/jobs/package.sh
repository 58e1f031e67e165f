# shellcheck shell=bash
# Build an archive that runs from any folder, into build/. Arguments go to cpack.
build_preset default installables
cpack --config build/CPackConfig.cmake -B build "$@"
