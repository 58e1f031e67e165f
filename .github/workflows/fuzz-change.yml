name: fuzz a change
on:
  pull_request:
  push:
    branches: [main]
permissions:
  actions: read # Corpora and earlier builds are artifacts of other runs.
  contents: read
concurrency:
  group: fuzz-change-${{ github.ref }}
  cancel-in-progress: true

jobs:
  fuzz:
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      # The build of main is kept, so that a pull request fails only on a crash of its own making.
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          upload-build: ${{ github.event_name == 'push' }}
          # All operators share one pipeline, so a change to any can affect each.
          keep-unaffected-fuzz-targets: true
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        if: github.event_name == 'pull_request'
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          mode: code-change
          fuzz-seconds: 600
          parallel-fuzzing: true
