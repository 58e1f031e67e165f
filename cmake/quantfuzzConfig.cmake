# find_package(quantfuzz) gives quantfuzz::quantfuzz (the program), quantfuzz::plugin (the C header),
# quantfuzz::kernels (the ports), and the functions quantfuzz_add_kernel and quantfuzz_add_ascend_kernel. No other
# package is needed, because the static libraries' dependencies are installed in lib/quantfuzz/.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

get_filename_component(_quantfuzz_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(QUANTFUZZ_CORPUS "${_quantfuzz_root}/share/quantfuzz/corpus")

# Links `target` to each named library that is bundled in lib/quantfuzz/. The others come from the system.
function(_quantfuzz_link_private target)
  foreach(name IN LISTS ARGN)
    file(GLOB files "${_quantfuzz_root}/lib/quantfuzz/lib${name}.a" "${_quantfuzz_root}/lib/quantfuzz/lib${name}.so.*")
    if(files)
      list(GET files 0 file)
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${file}")
    endif()
  endforeach()
endfunction()

if(NOT TARGET quantfuzz::quantfuzz)
  add_executable(quantfuzz::quantfuzz IMPORTED)
  set_target_properties(quantfuzz::quantfuzz PROPERTIES IMPORTED_LOCATION "${_quantfuzz_root}/bin/quantfuzz")

  add_library(quantfuzz::plugin INTERFACE IMPORTED)
  set_target_properties(quantfuzz::plugin PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_quantfuzz_root}/include")

  add_library(quantfuzz::kernels STATIC IMPORTED)
  set_target_properties(quantfuzz::kernels PROPERTIES
    IMPORTED_LOCATION "${_quantfuzz_root}/lib/libquantfuzz_kernels.a"
    INTERFACE_LINK_LIBRARIES "quantfuzz::plugin;Threads::Threads")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(quantfuzz::kernels PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_20)
  endif()
  _quantfuzz_link_private(quantfuzz::kernels hwy_contrib hwy stdc++ gcc_s)

  add_library(quantfuzz::ascendc STATIC IMPORTED)
  set_target_properties(quantfuzz::ascendc PROPERTIES
    IMPORTED_LOCATION "${_quantfuzz_root}/lib/quantfuzz/libquantfuzz_ascendc.a"
    INTERFACE_LINK_LIBRARIES "Threads::Threads"
    QUANTFUZZ_HEADERS "${_quantfuzz_root}/include/quantfuzz/ascendc")

  if(EXISTS "${_quantfuzz_root}/lib/quantfuzz/libquantfuzz_fuzzer.a")
    # Each static library in this list depends on the one before it, and the harness also calls the ports.
    set(_quantfuzz_below quantfuzz::kernels)
    foreach(_quantfuzz_part oracle harness fuzzer)
      add_library(quantfuzz::${_quantfuzz_part} STATIC IMPORTED)
      set_target_properties(quantfuzz::${_quantfuzz_part} PROPERTIES
        IMPORTED_LOCATION "${_quantfuzz_root}/lib/quantfuzz/libquantfuzz_${_quantfuzz_part}.a"
        INTERFACE_LINK_LIBRARIES "${_quantfuzz_below};${CMAKE_DL_LIBS};m")
      set(_quantfuzz_below quantfuzz::${_quantfuzz_part})
    endforeach()
    _quantfuzz_link_private(quantfuzz::oracle fmt)
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/AddAscendKernel.cmake")
