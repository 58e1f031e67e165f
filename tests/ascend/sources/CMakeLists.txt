# Builds two of the source kernels, unchanged, from the folder QUANTFUZZ_ASCEND_SOURCES. Each is known by its
# include guard, whatever its file is called.
file(GLOB candidates LIST_DIRECTORIES false ${QUANTFUZZ_ASCEND_SOURCES}/*)
function(quantfuzz_add_source name arch guard header)
  foreach(file IN LISTS candidates)
    file(STRINGS ${file} found REGEX "^#ifndef ${guard}[ \r]*$")
    if(found)
      configure_file(${file} include/block/${header} COPYONLY)
      # The sources are not held to this project's warnings.
      quantfuzz_add_ascend_kernel(${name} ARCH ${arch} SOURCES ${name}.cpp ${ARGN}
        COMPILE_OPTIONS -O1 "SHELL:-isystem ${CMAKE_CURRENT_BINARY_DIR}/include/block")
      set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ascend)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "QUANTFUZZ_ASCEND_SOURCES: no file in ${QUANTFUZZ_ASCEND_SOURCES} is ${header}")
endfunction()

quantfuzz_add_source(source_group_quant 2201 ASCENDC_GROUP_QUANT group_quant_base.h)
# It includes these, and uses nothing of them.
foreach(header utils/common_utils utils/device_utils utils/status_utils utils/tensor_utils tile/tile_copy_policy)
  file(CONFIGURE OUTPUT include/${header}.h CONTENT "")
endforeach()
quantfuzz_add_source(source_per_token_quant 3510 EPILOGUE_BLOCK_EPILOGUE_PERTOKEN_QUANT_H
                     block_epilogue_pertoken_quant.h)
