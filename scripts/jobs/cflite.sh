# shellcheck shell=bash
# Build the fuzzers with ClusterFuzzLite's flags and apply its build check, for address and undefined, or those named.
[ "$(uname -m)" = x86_64 ] || die "ClusterFuzzLite's actions build for x86-64"
# shellcheck source=.clusterfuzzlite/flags.sh
source .clusterfuzzlite/flags.sh
[ $# != 0 ] || set -- address undefined
for sanitizer in "$@"; do
  (use_service_flags "$sanitizer") || die "the service's builds are address, undefined and coverage, not '$sanitizer'"
done

service_dir=$(realpath -m "${QUANTFUZZ_CLUSTERFUZZLITE_ENV:-.env-clusterfuzzlite}")
make_conda_env .clusterfuzzlite/environment.yml "$service_dir"
export PATH=$service_dir/bin:$PATH CMAKE_PREFIX_PATH=$service_dir CMAKE_CXX_COMPILER_LAUNCHER=ccache
# The builds share one work folder, because the two sanitizers' builds differ only in the kernels.
export WORK=$PWD/build-clusterfuzzlite/work

for sanitizer in "$@"; do
  export OUT=$PWD/build-clusterfuzzlite/$sanitizer
  rm -rf "$OUT"
  mkdir -p "$OUT" "$WORK"
  use_service_flags "$sanitizer"
  # conda-forge's fmt and libFuzzer are built against libstdc++, unlike those in the service's image.
  CXXFLAGS+=" -stdlib=libc++ -DFMT_HEADER_ONLY"
  LIB_FUZZING_ENGINE+=" -lc++ -l:libstdc++.so.6"

  say "Building for $sanitizer"
  # shellcheck source=.clusterfuzzlite/steps.sh
  source .clusterfuzzlite/steps.sh
  LLVM_PROFILE_FILE=$WORK/seeds.profraw build_fuzzers >&2
  say "Checking the programs in $OUT"
  python scripts/check_fuzzer_build.py "$sanitizer" "$OUT"
done
