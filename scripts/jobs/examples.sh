# shellcheck shell=bash
# Check the quantization kernels of nine libraries, and print the faults found. Arguments go to each examples/check_*.py.
peers_dir=$(realpath -m "${QUANTFUZZ_PEERS_ENV:-.env-peers}")
make_conda_env environment-peers.yml "$peers_dir"
build_preset default quantfuzz quantfuzz_python >&2
status=0
run_example() {
  PYTHONPATH=build/python "$peers_dir/bin/python" "$@" || status=$?
}
for example in examples/check_*.py; do
  run_example "$example" "$@"
done
# These take no arguments, and a run that has some is about the checks above.
if [ $# = 0 ]; then
  run_example examples/onnx_node_tests.py
  run_example examples/verify_model.py
  # oneDNN's faults are listed in docs/library-findings.md.
  PATH=$PWD/build/bin:$PATH examples/libraries/check.sh "$peers_dir" \
    --known quantize/value@int4 --known quantize/saturation@int32 --known quantize/saturation@float8_e5m2 \
    --known quantize/rounding@float8_e4m3fn --known quantize/rounding@float8_e5m2 || status=$?
  # The tests of torch tensors are here too, since the project's own environment has no torch.
  run_example -m pytest -q -p no:cacheprovider examples/kernels tests/tensors
fi
exit $status
