# shellcheck shell=bash
# Score check, fuzz and the usual test on mechanical mutants of six AVX2 kernels. Arguments name the operators.
tool_dir=build/mechanical-env
if [ ! -x $tool_dir/bin/mutate ]; then
  python -m venv $tool_dir
  $tool_dir/bin/pip install --quiet universalmutator==1.14.1 setuptools
fi
build_preset default quantfuzz quantfuzz-fuzz >&2
PATH=$PATH:$PWD/$tool_dir/bin python mutants/mechanical/score.py "$@"
