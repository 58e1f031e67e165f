# Instruments the kernels and the oracle for llvm-cov. The preset `coverage` includes this after project().
function(quantfuzz_instrument_for_coverage)
  foreach(library quantfuzz_kernels quantfuzz_oracle)
    # Relocated counters can live in the mapped profile, where a forked worker's counts survive its SIGKILL.
    target_compile_options(${library} PRIVATE -O1 -fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic
                           "SHELL:-mllvm -runtime-counter-relocation")
    target_link_options(${library} INTERFACE -fprofile-instr-generate)
  endforeach()
endfunction()
cmake_language(DEFER CALL quantfuzz_instrument_for_coverage)
