# Install rules for the licences of the libraries that are copied or compiled into a package. The repository holds no
# copies: CopyLicences.cmake takes each from wherever this build took its library.
include_guard()

# Sets `result` to a file or folder that came with the library `name`.
function(_quantfuzz_library_origin name result)
  set(installed_highway ${hwy_CONFIG})
  set(installed_fmt ${fmt_CONFIG})
  set(installed_nlohmann_json ${nlohmann_json_CONFIG})
  set(installed_cli11 ${CLI11_CONFIG})
  set(installed_boost ${QUANTFUZZ_BOOST_INCLUDE_DIR}/boost/multiprecision/cpp_int.hpp)
  set(installed_nanobind ${nanobind_CONFIG})
  set(query_gcc -print-file-name=libstdc++.so.6)
  set(query_compiler_rt --rtlib=compiler-rt -print-libgcc-file-name)

  include(FetchContent)
  string(REPLACE boost boost_multiprecision content ${name})
  set(fetched "")
  FetchContent_GetProperties(${content} SOURCE_DIR fetched)
  if(DEFINED query_${name})
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${query_${name}} OUTPUT_VARIABLE origin
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  elseif(fetched)
    set(origin "${fetched}")
  else()
    set(origin "${installed_${name}}")
  endif()
  set(${result} "${origin}" PARENT_SCOPE)
endfunction()

# quantfuzz_install_licences(DESTINATION folder LIBRARIES name... [OPTIONS install options...])
# Every package holds Highway, fmt, nlohmann/json, CLI11, Boost and GCC's runtime. LIBRARIES names the others. Each
# library gets a folder in DESTINATION.
function(quantfuzz_install_licences)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" DESTINATION "LIBRARIES;OPTIONS")
  install(SCRIPT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyLicences.cmake ${arg_OPTIONS})
  foreach(name IN ITEMS highway fmt nlohmann_json cli11 boost gcc ${arg_LIBRARIES})
    set(QUANTFUZZ_LICENCES_${name} "" CACHE STRING "The licence files of ${name}, if they cannot be found")
    mark_as_advanced(QUANTFUZZ_LICENCES_${name})
    _quantfuzz_library_origin(${name} origin)
    install(CODE "quantfuzz_copy_licences(${name} [[${origin}]] \"\${CMAKE_INSTALL_PREFIX}/${arg_DESTINATION}\"
                                          [[${QUANTFUZZ_LICENCES_${name}}]])" ${arg_OPTIONS})
  endforeach()
endfunction()
