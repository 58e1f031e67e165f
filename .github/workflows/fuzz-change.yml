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
      - uses: actions/checkout@v4
      # The build of main is kept, so that a pull request fails only on a crash of its own making.
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          upload-build: ${{ github.event_name == 'push' }}
          # All operators share one pipeline, so a change to any can affect each.
          keep-unaffected-fuzz-targets: true
      - run: .clusterfuzzlite/add_seeds.sh
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        if: github.event_name == 'pull_request'
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          mode: code-change
          fuzz-seconds: 600
          parallel-fuzzing: true
      # ClusterFuzzLite gives both sanitizers' crashes one artifact name, so it keeps only those that come first.
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: crashes-${{ matrix.sanitizer }}
          path: out/artifacts
          if-no-files-found: ignore
