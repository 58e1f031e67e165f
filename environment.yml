# Everything that `./run` and `./run test` build with. `./run` installs it under .env/.
name: quantfuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - clang-tools=22.1.0
  - compiler-rt=22.1.0
  - lld=22.1.0
  - llvm-tools=22.1.0
  - cmake=4.3
  - ninja=1.13
  - ccache=4.13
  # The newest that conda-forge has: 1.4 on x86-64, 1.3 on Arm.
  - libhwy>=1.3,<1.5
  - libboost-headers=1.90
  - rapidcheck=2023.4.13
  - benchmark=1.9
  - gtest=1.17
  - cli11=2.6
  - nlohmann_json=3.12
  - fmt=12.1
  - python=3.12
  - pip
  - numpy=2
  - ml_dtypes=0.5
  - cloudpickle=3
  - nanobind=2.12
  - scikit-build-core=0.12
  - pytest=9
  - ruff=0.15
  - mypy=1.20
  - shellcheck=0.11
  - actionlint=1.7
