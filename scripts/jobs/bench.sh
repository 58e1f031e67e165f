# shellcheck shell=bash
# Time the ports against a copy and other libraries, and print the ratios.
peers_dir=$(realpath -m "${QUANTFUZZ_PEERS_ENV:-.env-peers}")
make_conda_env environment-peers.yml "$peers_dir"
# conda-forge has no XNNPACK. Take apt's, unless that would ask for a password.
if command -v apt-get >/dev/null && { [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null; }; then
  apt_install libxnnpack-dev || say "XNNPACK could not be installed, and is left out"
fi
[ -n "${QUANTFUZZ_GGML:-}" ] || say "ggml is left out: set QUANTFUZZ_GGML to a libggml-cpu.so built for this CPU"
cmake_options+=(-DQUANTFUZZ_PEERS_DIR="$peers_dir")
build_preset default quantfuzz-bench >&2
"$peers_dir/bin/python" bench/report.py "$@"
