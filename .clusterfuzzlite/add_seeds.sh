#!/bin/bash
# Unpacks each seed archive into the folder where ClusterFuzzLite will unpack the stored corpus. The service itself
# reads an archive only while that corpus has at most five files, so it would never see a new regression case.
# This runs in the workspace, between the actions build_fuzzers and run_fuzzers.
set -euo pipefail

mkdir -p cifuzz-corpus
for archive in build-out/*_seed_corpus.zip; do
  unzip -q -o "$archive" -d "cifuzz-corpus/$(basename "$archive" _seed_corpus.zip)"
done
