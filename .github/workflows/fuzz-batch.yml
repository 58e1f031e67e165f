# Each run has one sanitizer. ClusterFuzzLite names the artifacts of a corpus and of its crashes after the program
# alone, and GitHub refuses a second artifact of one name in a run.
name: fuzz in batch
on:
  schedule:
    - cron: "23 4,16 * * *"
    - cron: "23 7,19 * * *"
  workflow_dispatch:
    inputs:
      sanitizer:
        description: The sanitizer to fuzz under
        type: choice
        options: [address, undefined]
        default: address
permissions:
  actions: read
  contents: read
# Shared with the upkeep: both replace the stored corpus.
concurrency:
  group: fuzz-corpus

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    env:
      BATCH_SANITIZER: ${{ inputs.sanitizer || (github.event.schedule == '23 7,19 * * *' && 'undefined' || 'address') }}
    steps:
      - uses: actions/checkout@v4
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ env.BATCH_SANITIZER }}
      - run: .clusterfuzzlite/add_seeds.sh
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ env.BATCH_SANITIZER }}
          mode: batch
          fuzz-seconds: 3600
          parallel-fuzzing: true
          # A race or a stale buffer is a fault even if it shows only once.
          report-unreproducible-crashes: true
