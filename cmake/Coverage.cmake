# Instruments the kernels and the oracle for llvm-cov. The preset `coverage` includes this after project().
function(quantfuzz_instrument_for_coverage)
  foreach(library quantfuzz_kernels quantfuzz_oracle)
    # Counter relocation keeps the counters in the memory-mapped profile file, so a forked worker's counts
    # survive when it is killed with SIGKILL.
    target_compile_options(${library} PRIVATE -O1 -fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic
                           "SHELL:-mllvm -runtime-counter-relocation")
    target_link_options(${library} INTERFACE -fprofile-instr-generate)
  endforeach()
  # Code included from a system header gets no coverage. hwy/foreach_target.h includes our vector code for all
  # targets but one, so it must not count as a system header.
  set_property(SOURCE kernels/simd/table.cpp TARGET_DIRECTORY quantfuzz_kernels APPEND PROPERTY
               COMPILE_OPTIONS --no-system-header-prefix=hwy/foreach_target.h -w)
endfunction()
cmake_language(DEFER CALL quantfuzz_instrument_for_coverage)
