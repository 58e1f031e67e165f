#!/usr/bin/env bash
# Checks oneDNN's reorders and XNNPACK's converts, each if it is installed. Needs quantfuzz on the PATH.
# Usage: check.sh [PREFIX [FLAG...]]. PREFIX holds include/ and lib/, and the flags go to `quantfuzz check`.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
prefix=${1:-/usr}
shift || true
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compile=("${CC:-cc}" -O2 -g -fPIC "-I$here/../../include" "-I$prefix/include")
status=2
for each in xnnpack:xnnpack.h:XNNPACK onednn:oneapi/dnnl/dnnl.h:dnnl; do
  IFS=: read -r name header library <<<"$each"
  if ! "${compile[@]}" -E -include "$header" -xc /dev/null &>/dev/null; then
    echo "$name is not installed" >&2
    continue
  fi
  "${compile[@]}" -shared "$here/$name.c" -o "$work/lib$name.so" "-L$prefix/lib" "-Wl,-rpath,$prefix/lib" "-l$library"
  if [ $status = 2 ]; then status=0; fi
  OMP_NUM_THREADS=1 quantfuzz check --kernel "$work/lib$name.so" --max-calls 300 "$@" || status=1
done
exit $status
