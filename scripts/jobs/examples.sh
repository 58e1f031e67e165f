# shellcheck shell=bash
# Check PyTorch's and ONNX Runtime's quantization operators, and print the faults found in them.
peers_dir=$(realpath -m "${QUANTFUZZ_PEERS_ENV:-.env-peers}")
make_conda_env environment-peers.yml "$peers_dir"
build_preset default quantfuzz_python >&2
status=0
for example in examples/check_pytorch.py examples/check_onnxruntime.py; do
  PYTHONPATH=build/python "$peers_dir/bin/python" "$example" "$@" || status=$?
done
exit $status
