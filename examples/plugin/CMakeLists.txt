cmake_minimum_required(VERSION 3.25)
project(my_quantize C)
enable_testing()

find_package(quantfuzz REQUIRED)
quantfuzz_add_kernel(my_quantize my_quantize.c)
