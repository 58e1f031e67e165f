# shellcheck shell=bash
# The steps of build.sh. Sourced from the project's root, with the service's CXXFLAGS, LIB_FUZZING_ENGINE, SRC, WORK
# and OUT.

# Only the kernels are instrumented: coverage of the oracle and the mutator would slow the fuzzer and mislead it.
read -r -a service_flags <<<"${CXXFLAGS//$'\n'/ }"
read -r -a engine <<<"$LIB_FUZZING_ENGINE"
plain=()
instrumented=()
for flag in "${service_flags[@]}"; do
  case $flag in
    -fsanitize* | -fno-sanitize*) instrumented+=("$flag") ;;
    *) plain+=("$flag") ;;
  esac
done
if [[ ${instrumented[*]} == *=memory* ]]; then
  echo "build.sh: MemorySanitizer needs every library instrumented; use address or undefined" >&2
  exit 2
fi
cmake_list() { (IFS=';' && echo "$*"); }

prefix=$WORK/prefix
options=(-GNinja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 "-DCMAKE_CXX_FLAGS=${plain[*]}" -DCMAKE_C_FLAGS=
  "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_INSTALL_PREFIX=$prefix" -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON)

# install_library NAME [CMAKE OPTION...]
install_library() {
  cmake -S "$SRC/$1" -B "$WORK/$1" "${options[@]}" "${@:2}"
  cmake --build "$WORK/$1" --target install
}

# Builds the Dockerfile's clones.
install_libraries() {
  # The kernels use only the thread pool from hwy_contrib. One SIMD target spares its sorts a long build.
  install_library highway -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF -DBUILD_TESTING=OFF \
    "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DHWY_COMPILE_ONLY_STATIC"
  install_library fmt -DFMT_TEST=OFF -DFMT_DOC=OFF
  install_library json -DJSON_BuildTests=OFF
  install_library CLI11 -DCLI11_BUILD_TESTS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_DOCS=OFF
  cp -r "$SRC/config/include" "$SRC/multiprecision/include" "$prefix"
}

# configure_fuzzers FOLDER
configure_fuzzers() {
  # The service names UBSan's checks one by one, and the kernels' build adds its ignore list only for `undefined`.
  local ignorelist=-fsanitize-ignorelist=$PWD/kernels/sanitizer_ignorelist.txt
  # CMake caches what it finds out about a sanitizer, and FOLDER may last have been built with another.
  cmake --fresh -S . -B "$1" "${options[@]}" -DQUANTFUZZ_BUILD_TESTS=OFF -DQUANTFUZZ_BUILD_BENCH=OFF \
    "-DQUANTFUZZ_FUZZ_COMPILE_OPTIONS=$(cmake_list "${instrumented[@]}" "$ignorelist")" \
    "-DQUANTFUZZ_FUZZ_LINK_OPTIONS=$(cmake_list "${instrumented[@]}" "${engine[@]}")"
}

# Leaves a program, its options and its seed archive in $OUT for each operator.
build_fuzzers() {
  local build=$WORK/quantfuzz program name
  configure_fuzzers "$build"
  cmake --build "$build" --target fuzzers

  # The regression cases seed the fuzzers, as they do a campaign.
  rm -rf "$WORK/seeds"
  "$build/bin/quantfuzz" corpus merge corpus --dir "$WORK/seeds"
  for program in "$build"/bin/quantfuzz-fuzz-*; do
    name=$(basename "$program")
    cp "$program" "$OUT"
    rm -f "$OUT/${name}_seed_corpus.zip"
    zip --quiet --junk-paths --recurse-paths "$OUT/${name}_seed_corpus.zip" "$WORK/seeds/corpus/${name#quantfuzz-fuzz-}"
    # The harness is not instrumented, so it does not keep up libc++'s annotations of containers.
    printf '[libfuzzer]\nmax_len = 4096\n\n[asan]\ndetect_container_overflow = 0\n' >"$OUT/$name.options"
  done
}
