name: toolchain
description: Puts micromamba on PATH, with which ./run installs the rest, and keeps ccache's files between runs.
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - uses: actions/cache@v4
      with:
        path: ~/.cache/ccache
        key: ccache-${{ runner.arch }}-${{ github.job }}-${{ github.sha }}
        restore-keys: |
          ccache-${{ runner.arch }}-${{ github.job }}-
          ccache-${{ runner.arch }}-
