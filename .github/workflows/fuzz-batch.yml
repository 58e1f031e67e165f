name: fuzz in batch
on:
  schedule:
    - cron: "23 4,16 * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
# Shared with the upkeep: both replace the stored corpus.
concurrency:
  group: fuzz-corpus

jobs:
  fuzz:
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        sanitizer: [address, undefined]
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          mode: batch
          fuzz-seconds: 3600
          parallel-fuzzing: true
          # A race or a stale buffer is a fault even if it shows only once.
          report-unreproducible-crashes: true
