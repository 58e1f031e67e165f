# shellcheck shell=bash
# The default: build, replay the corpus, run the properties, then fuzz each operator. Arguments go to `quantfuzz fuzz`.

# quietly LOG COMMAND...: shows the last line of the output, or all of it if the command fails.
quietly() {
  local log=build/$1 status=0
  shift
  "$@" >"$log" || status=$?
  if [ $status != 0 ]; then
    cat "$log"
    exit $status
  fi
  tail -n 1 "$log"
}

say "Building"
build_preset default fuzzers quantfuzz-props

say "Replaying the regression corpus"
quietly replay.log build/bin/quantfuzz replay corpus/regressions

say "Checking the properties (their case distributions go to build/properties.log)"
quietly properties.log build/bin/quantfuzz-props

say "Fuzzing each operator under ASan and UBSan"
[ $# != 0 ] || set -- --op all --seconds 42
build/bin/quantfuzz fuzz --dir build/campaign "$@"
