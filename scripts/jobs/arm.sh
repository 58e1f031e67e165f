# shellcheck shell=bash
# Cross-build for Arm, and run the corpus and a seeded check on NEON and SVE under qemu. Arguments go to check.
[ "$(uname -m)" != aarch64 ] || die "this is an Arm machine: ./run and ./run test cover its targets"
arm_dir=$(realpath -m "${QUANTFUZZ_ARM_ENV:-.env-arm}")
CONDA_SUBDIR=linux-aarch64 make_conda_env environment-arm.yml "$arm_dir"
if ! command -v qemu-aarch64 >/dev/null; then
  command -v apt-get >/dev/null || die "found no qemu-aarch64: install QEMU's user-mode emulators"
  apt_install qemu-user
fi
cmake_options+=(-DQUANTFUZZ_ARM_PREFIX="$arm_dir")
build_preset arm quantfuzz >&2

cases=(corpus/regressions)
[ ! -d ../shared/vectors ] || cases+=(../shared/vectors)
[ $# != 0 ] || set -- --sizes small
status=0

# emulate TITLE CPU TARGET [CHECK ARGUMENT...]
emulate() {
  local quantfuzz=(qemu-aarch64 -L "$arm_dir/aarch64-conda-linux-gnu/sysroot" -cpu "$2" build-arm/bin/quantfuzz)
  local subject=(--target "$3" --timeout 60)
  say "$1: replay"
  "${quantfuzz[@]}" replay "${subject[@]}" "${cases[@]}" || status=$?
  [ $status != 130 ] || exit $status
  say "$1: check"
  "${quantfuzz[@]}" check "${subject[@]}" "${@:4}" || status=$?
  [ $status != 130 ] || exit $status
}

# The Cortex-A72 has no SVE, so a stray SVE instruction on the NEON path is a crash.
emulate NEON cortex-a72 NEON "$@"
# 512 bits give the 16 lanes of AVX-512, and 2048 is the most that SVE allows. Pointer authentication is off
# because it is slow to emulate.
for bits in ${QUANTFUZZ_SVE_BITS:-128 256 512 2048}; do
  emulate "SVE, $bits bits" "max,pauth=off,sve-default-vector-length=$((bits / 8))" SVE "$@"
done
exit $status
