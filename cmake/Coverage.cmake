# Instruments the kernels and the oracle for llvm-cov. The preset `coverage` includes this after project().
function(quantfuzz_instrument_for_coverage)
  foreach(library quantfuzz_kernels quantfuzz_oracle)
    # Relocated counters can live in the mapped profile, where a forked worker's counts survive its SIGKILL.
    target_compile_options(${library} PRIVATE -O1 -fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic
                           "SHELL:-mllvm -runtime-counter-relocation")
    target_link_options(${library} INTERFACE -fprofile-instr-generate)
  endforeach()
  # What a system header includes is not counted, and this one includes our vector code for all targets but one.
  set_property(SOURCE kernels/simd/table.cpp TARGET_DIRECTORY quantfuzz_kernels APPEND PROPERTY
               COMPILE_OPTIONS --no-system-header-prefix=hwy/foreach_target.h -w)
endfunction()
cmake_language(DEFER CALL quantfuzz_instrument_for_coverage)
