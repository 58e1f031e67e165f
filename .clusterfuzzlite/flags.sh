# shellcheck shell=bash
# The settings that ClusterFuzzLite's images give a build, from OSS-Fuzz's infra/base-images.

# use_service_flags address|undefined|coverage
use_service_flags() {
  local fatal=array-bounds,bool,builtin,enum,function,integer-divide-by-zero,null,object-size,return
  fatal+=,returns-nonnull-attribute,shift,signed-integer-overflow,unreachable,vla-bound,vptr
  local flags
  case $1 in
    address) flags="-fsanitize=address -fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link" ;;
    undefined) flags="-fsanitize=$fatal,unsigned-integer-overflow -fno-sanitize-recover=$fatal -fsanitize=fuzzer-no-link" ;;
    coverage)
      flags="-fprofile-instr-generate -fcoverage-mapping -pthread -Wl,--no-as-needed -Wl,-ldl -Wl,-lm"
      flags+=" -Wno-unused-command-line-argument"
      ;;
    *) return 1 ;;
  esac
  export CC=clang CXX=clang++ LIB_FUZZING_ENGINE=-fsanitize=fuzzer
  export CXXFLAGS="-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION $flags"
}
