# What `./run cflite` builds with, in place of the service's image. Like the image it has clang 22 with
# libc++, and CMake 3.29. The image has glibc 2.31, so the sysroot is the newest that is not later.
name: quantfuzz-clusterfuzzlite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - libcxx-devel=22.1.0
  - sysroot_linux-64=2.28
  - cmake=3.29
  - zip
  - libhwy=1.4
  - libboost-headers=1.90
  - cli11=2.6
  - nlohmann_json=3.12
  - fmt=12.1
