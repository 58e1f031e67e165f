# shellcheck shell=bash
# Measure line and branch coverage of kernels/ and oracle/ from corpus replay; fail below 95% and 90%.
build_preset coverage quantfuzz >&2
out=build-coverage
rm -rf $out/replay.prof* $out/html
[ $# != 0 ] || set -- corpus/regressions
LLVM_PROFILE_FILE="$out/replay%c.profraw" $out/bin/quantfuzz replay "$@" >&2
llvm-profdata merge -o $out/replay.profdata $out/replay.profraw

# llvm_cov COMMAND ARGUMENT...
llvm_cov() { llvm-cov "$1" $out/bin/quantfuzz --instr-profile=$out/replay.profdata "${@:2}"; }
llvm_cov show --format=html --output-dir=$out/html --show-branches=count --show-instantiations=false kernels oracle
say "Annotated sources are in $out/html/index.html"
llvm_cov export --summary-only kernels oracle | python scripts/coverage_table.py kernels oracle
