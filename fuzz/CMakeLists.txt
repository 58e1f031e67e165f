include(${PROJECT_SOURCE_DIR}/cmake/Fuzzer.cmake)

quantfuzz_add_kernels_variant(quantfuzz_kernels_fuzzed OPTIONS ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS})

# The target, the mutator and libFuzzer's entry points. Like the harness, it is not instrumented.
add_library(quantfuzz_fuzzer STATIC campaign_worker.cpp feedback.cpp kernel_alarm.cpp kernel_constants.cpp
            mutate_structure.cpp mutate_values.cpp mutator.cpp program.cpp target.cpp)
target_link_libraries(quantfuzz_fuzzer PUBLIC quantfuzz_harness)
# libFuzzer defines these hooks too, for mutations of bytes that the custom mutator never makes.
foreach(hook cmp4 cmp8 const_cmp4 const_cmp8 div4 div8)
  target_link_options(quantfuzz_fuzzer INTERFACE -Wl,--defsym=__sanitizer_cov_trace_${hook}=quantfuzz_trace_${hook})
endforeach()
add_library(quantfuzz::fuzzer ALIAS quantfuzz_fuzzer)

# The `quantfuzz` command built with the sanitizers. `quantfuzz` execs this program when a command needs them.
add_executable(quantfuzz-sanitized sanitized_options.cpp)
# A fuzzing service may compile the kernels with a check whose runtime `undefined` does not bring, such as `vptr`.
set(kernel_sanitizers ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS})
list(FILTER kernel_sanitizers INCLUDE REGEX "^-fsanitize=")
list(FILTER kernel_sanitizers EXCLUDE REGEX "fuzzer")
target_link_options(quantfuzz-sanitized PRIVATE ${QUANTFUZZ_SANITIZE} ${kernel_sanitizers})
target_link_libraries(quantfuzz-sanitized PRIVATE quantfuzz_cli quantfuzz_harness quantfuzz_kernels_fuzzed)

# The harness's fast allocator is linked only if AddressSanitizer is in use and lets a program replace `new`.
add_library(quantfuzz_harness_heap OBJECT harness_heap.cpp)
target_link_libraries(quantfuzz_harness_heap PRIVATE quantfuzz_headers)
include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_LINK_OPTIONS ${QUANTFUZZ_FUZZ_LINK_OPTIONS})
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles([[
    extern "C" void __asan_init();
    void* operator new(decltype(sizeof 0)) { throw 0; }
    extern "C" int LLVMFuzzerTestOneInput() { return __asan_init(), 0; }]] QUANTFUZZ_CAN_REPLACE_NEW)
endblock()

# The target `fuzzers` builds all that `quantfuzz fuzz` needs, and a program for each port, which a fuzzing service
# can start without any setting.
add_custom_target(fuzzers)
add_dependencies(fuzzers quantfuzz quantfuzz-sanitized)
foreach(op "" group_quant quantize ascend_quant per_token_quant antiquant dynamic_quant)
  string(JOIN - program quantfuzz-fuzz ${op})
  add_executable(${program} operator_name.cpp)
  target_compile_definitions(${program} PRIVATE QUANTFUZZ_OPERATOR="${op}")
  target_link_options(${program} PRIVATE ${QUANTFUZZ_FUZZ_LINK_OPTIONS})
  target_link_libraries(${program} PRIVATE quantfuzz_fuzzer quantfuzz_harness quantfuzz_kernels_fuzzed)
  if(QUANTFUZZ_CAN_REPLACE_NEW)
    target_link_libraries(${program} PRIVATE quantfuzz_harness_heap)
  endif()
  add_dependencies(fuzzers ${program})
endforeach()
