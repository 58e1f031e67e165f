# What `cmake --install` and CPack deliver. The installed tree is relocatable, and needs only the C library.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/Licences.cmake)

set(programs quantfuzz)
set(archives quantfuzz_kernels quantfuzz_ascendc)
if(QUANTFUZZ_BUILD_FUZZERS)
  get_directory_property(fuzz_targets DIRECTORY fuzz BUILDSYSTEM_TARGETS)
  list(FILTER fuzz_targets INCLUDE REGEX "^quantfuzz-")
  list(APPEND programs ${fuzz_targets})
  # These archives have no public API. They are installed for a user's libFuzzer program to link.
  install(TARGETS quantfuzz_fuzzer quantfuzz_harness quantfuzz_oracle DESTINATION lib/quantfuzz)
  list(APPEND archives quantfuzz_fuzzer)
  set(fuzz_libraries compiler_rt)
endif()
add_custom_target(installables)
add_dependencies(installables ${programs} ${archives})

set(search_path "$ORIGIN/../lib/quantfuzz")
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "${search_path}")
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET shared_libraries DESTINATION bin)
# conda's compiler appends its own folder to the RPATH and CMake does not remove it, so overwrite the RPATH.
foreach(program IN LISTS programs)
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/${program}\" NEW_RPATH \"${search_path}\")")
endforeach()
# Do not bundle the system's C++ runtime: a copy would shadow the newer one that a plug-in may need.
install(RUNTIME_DEPENDENCY_SET shared_libraries
        PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|pthread|rt|resolv|util)\\.so"
        POST_EXCLUDE_REGEXES "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s)\\.so"
        LIBRARY DESTINATION lib/quantfuzz)
foreach(dependency hwy::hwy hwy::hwy_contrib fmt::fmt)
  get_target_property(type ${dependency} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    install(FILES $<TARGET_FILE:${dependency}> DESTINATION lib/quantfuzz)
  endif()
endforeach()

install(TARGETS quantfuzz_kernels DESTINATION lib)
install(DIRECTORY include/quantfuzz DESTINATION include)
install(TARGETS quantfuzz_ascendc DESTINATION lib/quantfuzz)
install(DIRECTORY ascendc/api ascendc/host DESTINATION include/quantfuzz/ascendc FILES_MATCHING PATTERN "*.h")
install(DIRECTORY corpus examples DESTINATION share/quantfuzz PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/quantfuzz)
install(FILES README.md DESTINATION share/doc/quantfuzz OPTIONAL)
quantfuzz_install_licences(DESTINATION share/doc/quantfuzz/licenses LIBRARIES ${fuzz_libraries})

write_basic_package_version_file(quantfuzzConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/quantfuzzConfig.cmake cmake/AddKernel.cmake cmake/AddAscendKernel.cmake cmake/Fuzzer.cmake
              ${PROJECT_BINARY_DIR}/quantfuzzConfigVersion.cmake
        DESTINATION lib/cmake/quantfuzz)

set(CPACK_GENERATOR TGZ)
string(TOLOWER "quantfuzz-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
