name: fuzz corpus upkeep
on:
  schedule:
    - cron: "41 9 * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
concurrency:
  group: fuzz-corpus

jobs:
  upkeep:
    name: ${{ matrix.mode }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { mode: prune, sanitizer: address }
          - { mode: coverage, sanitizer: coverage }
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
      - run: .clusterfuzzlite/add_seeds.sh
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          mode: ${{ matrix.mode }}
          fuzz-seconds: 600
