# shellcheck shell=bash
# Run the formatters, linters and type checker on all code, or on the files named.

# files PATTERN...: the files to lint that match.
files() {
  git ls-files --cached --others --exclude-standard -- "$@" | if [ ${#named[@]} = 0 ]; then cat; else
    grep -Fx -f <(printf '%s\n' "${named[@]}") || true
  fi
}
named=("$@")
status=0

say "clang-format"
files '*.h' '*.c' '*.cpp' '*.cu' | xargs -r clang-format --dry-run --Werror || status=1
say "shellcheck"
files run .ci/run '*.sh' | xargs -r shellcheck -x || status=1
say "ruff"
files '*.py' '*.pyi' | xargs -r ruff check --quiet || status=1
files '*.py' '*.pyi' | xargs -r ruff format --check --quiet || status=1
if [ -n "$(files '*.py' '*.pyi')" ]; then
  say "mypy"
  mypy || status=1
fi
if [ -d "${env_dir:?}/conda-meta" ] || command -v actionlint >/dev/null; then
  say "actionlint"
  files '.github/workflows/*.yml' | xargs -r actionlint || status=1
else
  say "The workflows are not checked: apt has no actionlint"
fi

say "clang-tidy"
# Configure without precompiled headers and unity builds, which would hide a missing #include.
cmake --preset default -B build/lint --log-level=WARNING -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
  -DQUANTFUZZ_UNITY_BUILD=OFF >/dev/null
# Some files are compiled several times, with different sanitizers. Keep one compile command for each, so that
# clang-tidy checks it once.
mkdir -p build/lint/once
python -c 'import json, sys; json.dump(list({c["file"]: c for c in json.load(sys.stdin)[::-1]}.values()), sys.stdout)' \
  <build/lint/compile_commands.json >build/lint/once/compile_commands.json
# The plug-ins in examples/libraries include headers that this environment lacks.
files '*.c' '*.cpp' ':!examples/libraries' | xargs -r -n 1 -P "$(nproc)" clang-tidy --quiet -p build/lint/once || status=1
exit $status
