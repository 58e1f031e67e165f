# Cross-compiles with the host's clang, against the packages of environment-arm.yml in QUANTFUZZ_ARM_PREFIX.
# Libraries that are only headers come from the host.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES QUANTFUZZ_ARM_PREFIX)

set(CMAKE_SYSROOT ${QUANTFUZZ_ARM_PREFIX}/aarch64-conda-linux-gnu/sysroot)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET aarch64-conda-linux-gnu)
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN ${QUANTFUZZ_ARM_PREFIX})
endforeach()
set(CMAKE_LINKER_TYPE LLD)
set(CMAKE_BUILD_RPATH ${QUANTFUZZ_ARM_PREFIX}/lib)
set(hwy_DIR ${QUANTFUZZ_ARM_PREFIX}/lib/cmake/hwy)
set(fmt_DIR ${QUANTFUZZ_ARM_PREFIX}/lib/cmake/fmt)
