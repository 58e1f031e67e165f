cmake_minimum_required(VERSION 3.25)
if(NOT COMMAND quantfuzz_add_ascend_kernel)
  project(ascend_examples CXX)
  enable_testing()
  find_package(quantfuzz REQUIRED)
endif()

quantfuzz_add_ascend_kernel(ascend_queues ARCH 2201 SOURCES queues.cpp queues_launcher.cpp
                            TILING queues_tiling.cpp VARIANTS "DTYPE_X=half,float")
quantfuzz_add_ascend_kernel(ascend_flags ARCH 2201 SOURCES flags.cpp)
quantfuzz_add_ascend_kernel(ascend_registers ARCH 3510 SOURCES registers.cpp)
