name: sweep
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  sweep:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        shard: [1/4, 2/4, 3/4, 4/4]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchain
      - run: ./run build quantfuzz
      - run: >-
          build/bin/quantfuzz sweep --shard ${{ matrix.shard }} --findings reports/findings
          --markdown "$GITHUB_STEP_SUMMARY" --junit reports/sweep.xml --html reports/sweep.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: sweep-${{ strategy.job-index }}
          path: reports
