set(QUANTFUZZ_PEERS_DIR "" CACHE PATH "A prefix that holds ONNX Runtime and oneDNN, for the benchmark")

add_executable(quantfuzz-bench copy.cpp main.cpp peer_ggml.cpp peer_xnnpack.cpp workload.cpp)
target_link_libraries(quantfuzz-bench PRIVATE quantfuzz::kernels hwy::hwy benchmark::benchmark ${CMAKE_DL_LIBS})

# add_peer(NAME LIBRARY HEADER [INCLUDE_SUFFIX...]) adds a library to compare the ports with. Only
# QUANTFUZZ_PEERS_DIR is searched, because an older release on the system lacks functions that we call.
function(add_peer name library header)
  find_library(library_path ${library} PATHS ${QUANTFUZZ_PEERS_DIR}/lib NO_DEFAULT_PATH NO_CACHE)
  find_path(header_dir ${header} PATHS ${QUANTFUZZ_PEERS_DIR}/include PATH_SUFFIXES ${ARGN} NO_DEFAULT_PATH NO_CACHE)
  if(NOT library_path OR NOT header_dir)
    message(WARNING "${QUANTFUZZ_PEERS_DIR} has no ${name}, so the benchmark leaves it out")
    return()
  endif()
  string(TOUPPER ${name} upper)
  target_sources(quantfuzz-bench PRIVATE peer_${name}.cpp)
  set_source_files_properties(peer_${name}.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${header_dir}")
  set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS QUANTFUZZ_HAVE_${upper})
  target_link_libraries(quantfuzz-bench PRIVATE ${library_path})
endfunction()

if(QUANTFUZZ_PEERS_DIR)
  add_peer(onnxruntime onnxruntime onnxruntime_cxx_api.h onnxruntime onnxruntime/core/session)
  add_peer(onednn dnnl dnnl.hpp)
endif()

if(QUANTFUZZ_BUILD_TESTS)
  # A short run of the small benchmarks checks that every workload is a valid call, and that the other
  # libraries' results agree with the ports'.
  add_test(NAME bench.small_rows_run
           COMMAND quantfuzz-bench --benchmark_filter=/64x1024/|^small/ --benchmark_min_time=0.001)
endif()
