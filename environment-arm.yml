# What `./run arm` links against. It is installed for the platform linux-aarch64, under .env-arm/.
name: quantfuzz-arm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-aarch64=2.34
  - libgcc-devel_linux-aarch64=16
  - libstdcxx-devel_linux-aarch64=16
  - libstdcxx=16
  - libhwy>=1.3,<1.5
  - fmt=12.1
