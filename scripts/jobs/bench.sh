# shellcheck shell=bash
# Time the ports against a copy, ONNX Runtime, oneDNN and PyTorch, and print the ratios.
peers_dir=$(realpath -m "${QUANTFUZZ_PEERS_ENV:-.env-peers}")
make_conda_env environment-peers.yml "$peers_dir"
cmake_options+=(-DQUANTFUZZ_PEERS_DIR="$peers_dir")
build_preset default quantfuzz-bench >&2
"$peers_dir/bin/python" bench/report.py "$@"
