# shellcheck shell=bash
# Build an archive that runs from any folder, into build/. Arguments go to cpack.
build_preset default installables
QUANTFUZZ_REQUIRE_LICENCES=1 cpack --config build/CPackConfig.cmake -B build "$@"
