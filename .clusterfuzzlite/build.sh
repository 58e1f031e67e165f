#!/bin/bash
# Builds a libFuzzer program and a seed archive for each operator into $OUT. It runs in the project's root, with the
# Dockerfile's clones in $SRC.
set -euo pipefail

# shellcheck source=.clusterfuzzlite/steps.sh
source .clusterfuzzlite/steps.sh
install_libraries
build_fuzzers
