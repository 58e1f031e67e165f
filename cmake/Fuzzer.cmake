# The flags that instrument kernels and link fuzz programs. They are cache variables, so that a fuzzing
# service can supply its own. Comparisons are traced only in a user's kernel, whose tile sizes are unknown.
set(QUANTFUZZ_FUZZ_COMPILE_OPTIONS
    -fsanitize=address,undefined,float-cast-overflow,alignment -fno-sanitize-recover=all -fsanitize=fuzzer-no-link
    -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls -gline-tables-only
    -fsanitize-address-use-after-return=never
    CACHE STRING "Flags for compiling a kernel that is fuzzed")
set(QUANTFUZZ_FUZZ_TRACE_OPTIONS -fsanitize-coverage=trace-cmp,trace-div
    CACHE STRING "Further flags for a kernel whose constants the fuzzer is to learn")
set(QUANTFUZZ_FUZZ_LINK_OPTIONS -fsanitize=fuzzer,address,undefined CACHE STRING "Flags for linking a fuzz program")

# quantfuzz_add_fuzzer(NAME SOURCE...) makes the libFuzzer program NAME for the kernels that the sources declare with
# QF2_PLUGIN or QF_PLUGIN. The sources are instrumented; the oracle and the mutator are not.
function(quantfuzz_add_fuzzer name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_compile_options(${name} PRIVATE ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS} ${QUANTFUZZ_FUZZ_TRACE_OPTIONS})
  target_link_options(${name} PRIVATE ${QUANTFUZZ_FUZZ_LINK_OPTIONS})
  target_link_libraries(${name} PRIVATE quantfuzz::fuzzer $<TARGET_NAME_IF_EXISTS:quantfuzz_harness> quantfuzz::kernels)
endfunction()
