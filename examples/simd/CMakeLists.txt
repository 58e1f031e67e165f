cmake_minimum_required(VERSION 3.25)
project(quantize C)
enable_testing()

find_package(quantfuzz REQUIRED)
quantfuzz_add_kernel(quantize quantize.c)
