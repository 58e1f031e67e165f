# shellcheck shell=bash
# Finds or installs the compiler and libraries, and puts them on PATH. Sourced from the project's root.

# QUANTFUZZ_ENV lets several checkouts share one environment.
env_dir=${QUANTFUZZ_ENV:-$PWD/.env}
cmake_options=()

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'run: %s\n' "$*" >&2
  exit 2
}

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# make_conda_env FILE DIR: installs the environment FILE into DIR, unless DIR is up to date. To protect the
# user's files, a non-empty DIR is deleted only if this function made it: either DIR/.stamp exists, which is
# written last, or DIR.unfinished does, which an interrupted install leaves.
make_conda_env() {
  local file=$1 dir=${2%/} conda
  cmp -s "$file" "$dir/.stamp" && return
  conda=$(find_conda) || die "$file needs micromamba, mamba or conda"
  if [ -e "$dir" ] && [ ! -e "$dir/.stamp" ] && [ ! -e "$dir.unfinished" ]; then
    rmdir "$dir" 2>/dev/null || die "$dir is not an environment that ./run made: remove it, or name a new folder"
  fi
  say "Installing $file into $dir"
  mkdir -p "$(dirname "$dir")"
  touch "$dir.unfinished"
  rm -rf "$dir"
  "$conda" env create --yes --quiet --prefix "$dir" --file "$file" >&2
  cp "$file" "$dir/.stamp"
  rm "$dir.unfinished"
}

apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  say "Installing with apt: $*"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

use_conda() {
  make_conda_env environment.yml "$env_dir"
  export PATH=$env_dir/bin:$PATH
  # Otherwise CMake would find the system's older libraries in /usr/include first.
  export CMAKE_PREFIX_PATH=$env_dir
}

use_apt() {
  apt_install cmake ninja-build git ca-certificates ccache shellcheck python3-dev python3-venv libboost-dev \
    librapidcheck-dev libbenchmark-dev libgtest-dev libgmock-dev libcli11-dev nlohmann-json3-dev libfmt-dev
  local llvm
  llvm=$(apt-cache pkgnames clang-tidy- | sed -n 's/^clang-tidy-\([0-9]*\)$/\1/p' | sort -n | tail -n 1)
  [ -n "$llvm" ] || die "apt lists no clang: run apt-get update"
  apt_install "clang-$llvm" "clang-tidy-$llvm" "clang-format-$llvm" "libclang-rt-$llvm-dev" "lld-$llvm" "llvm-$llvm"
  if [ ! -e "$env_dir/.venv-stamp" ]; then
    /usr/bin/python3 -m venv "$env_dir"
    "$env_dir/bin/pip" install --quiet 'numpy==2.*' 'ml_dtypes==0.5.*' cloudpickle 'nanobind==2.12.*' \
      'scikit-build-core==0.12.*' 'pytest==9.*' 'ruff==0.15.*' 'mypy==1.20.*'
    touch "$env_dir/.venv-stamp"
  fi
  export PATH=$env_dir/bin:/usr/lib/llvm-$llvm/bin:$PATH
}

use_compiler_cache() {
  # A precompiled header holds absolute paths, so checkouts must not share a cached one. They would if ccache
  # had a base directory, which the user's ccache.conf may set, so clear that setting.
  export CCACHE_BASEDIR='' CCACHE_SLOPPINESS=pch_defines,time_macros
  cmake_options+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
}

use_toolchain() {
  if [ -d "$env_dir/conda-meta" ] || find_conda >/dev/null; then
    use_conda
  elif command -v apt-get >/dev/null; then
    use_apt
  else
    die "found neither micromamba, mamba, conda nor apt. Install one, or see docs/building.md for plain CMake"
  fi
  use_compiler_cache
  cmake_options+=(-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld)
}

# build_preset PRESET [TARGET...]
build_preset() {
  local preset=$1
  shift
  cmake --preset "$preset" --log-level=WARNING "${cmake_options[@]}" >/dev/null
  cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${1:+--target} "$@"
}
