# ClusterFuzzLite drops a crash that is old or does not reproduce. This job fails on any regression case, always.
name: replay
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchain
      - run: ./run build quantfuzz quantfuzz-sanitized
      - run: >-
          build/bin/quantfuzz replay corpus/regressions
          --markdown "$GITHUB_STEP_SUMMARY" --junit reports/replay.xml --html reports/replay.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: replay
          path: reports
