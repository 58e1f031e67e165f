# shellcheck shell=bash
# Measure line and branch coverage of kernels/ and oracle/ from the corpus and API tests; fail below 95% and 90%.
cmake_options+=(-DQUANTFUZZ_BUILD_TESTS=ON)
build_preset coverage quantfuzz kernels_test >&2
out=build-coverage
rm -rf $out/*.prof* $out/html
[ $# != 0 ] || set -- corpus/regressions
LLVM_PROFILE_FILE="$out/replay%c.profraw" $out/bin/quantfuzz replay "$@" >&2
# A case file cannot describe a plan, or a malformed pointer, shape or Execution.
LLVM_PROFILE_FILE="$out/tests%c.profraw" $out/bin/kernels_test --gtest_filter='Plan*:*Refusal*' --gtest_brief=1 >&2
llvm-profdata merge -o $out/replay.profdata $out/replay.profraw $out/tests.profraw

# llvm_cov COMMAND ARGUMENT...
llvm_cov() { llvm-cov "$1" $out/bin/quantfuzz --object=$out/bin/kernels_test --instr-profile=$out/replay.profdata "${@:2}"; }
llvm_cov show --format=html --output-dir=$out/html --show-branches=count --show-instantiations=false kernels oracle
say "Annotated sources are in $out/html/index.html"
llvm_cov export --summary-only kernels oracle | python scripts/coverage_table.py kernels oracle
