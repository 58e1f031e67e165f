# The Python package. A plain build lays it out in build/python/, for PYTHONPATH; pip builds a wheel from it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.9 CONFIG REQUIRED)

# Our warning flags are for our code, not for nanobind's library.
get_directory_property(our_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(quantfuzz_python NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN quantfuzz
                    native/bridge.cpp native/module.cpp native/runs.cpp)
target_compile_options(quantfuzz_python PRIVATE ${our_options})
target_compile_definitions(quantfuzz_python PRIVATE QUANTFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(quantfuzz_python PRIVATE quantfuzz_harness quantfuzz_kernels)
# Hide the static libraries' symbols, so they cannot clash with other copies, such as PyTorch's fmt.
target_link_options(quantfuzz_python PRIVATE LINKER:--exclude-libs,ALL)

set(package_dir ${CMAKE_CURRENT_BINARY_DIR}/quantfuzz)
set_target_properties(quantfuzz_python PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package_dir})

# A plain build has these rules too, for `cmake --install build --component wheel`.
include(${PROJECT_SOURCE_DIR}/cmake/Licences.cmake)
set(only_in_a_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
quantfuzz_install_licences(DESTINATION quantfuzz/licenses LIBRARIES nanobind OPTIONS ${only_in_a_wheel})
# nanobind bundles robin_map. In nanobind's wheel, that licence is only the first comment of each header.
set(robin_map ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h)
if(EXISTS ${robin_map})
  file(READ ${robin_map} header)
  string(FIND "${header}" "#ifndef" end_of_comment)
  string(SUBSTRING "${header}" 0 ${end_of_comment} notice)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin_map/LICENSE "${notice}")
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/robin_map DESTINATION quantfuzz/licenses ${only_in_a_wheel})
endif()

if(NOT SKBUILD)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/quantfuzz quantfuzz/*.py)
  file(MAKE_DIRECTORY ${package_dir})
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/quantfuzz/${module} ${package_dir}/${module} SYMBOLIC)
  endforeach()
  return()
endif()

# A wheel holds the command too, and needs nothing of the build machine's but its C library.
foreach(target quantfuzz_python quantfuzz)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
endforeach()
set_target_properties(quantfuzz_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(quantfuzz PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS quantfuzz_python quantfuzz
        LIBRARY DESTINATION quantfuzz COMPONENT wheel
        RUNTIME DESTINATION quantfuzz/bin COMPONENT wheel)
# conda's compiler appends its own lib folder to the RPATH and CMake leaves it there, so overwrite it.
install(CODE [[
  set(package "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/quantfuzz")
  file(RPATH_SET FILE "${package}/$<TARGET_FILE_NAME:quantfuzz_python>" NEW_RPATH "$ORIGIN/lib")
  file(RPATH_SET FILE "${package}/bin/quantfuzz" NEW_RPATH "$ORIGIN/../lib")
]] COMPONENT wheel)
foreach(library fmt::fmt hwy::hwy hwy::hwy_contrib)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    install(FILES $<TARGET_FILE:${library}> DESTINATION quantfuzz/lib
            RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT wheel)
  endif()
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/include/quantfuzz/plugin.h ${PROJECT_SOURCE_DIR}/include/quantfuzz/plugin2.h
              ${PROJECT_SOURCE_DIR}/include/quantfuzz/function.h
        DESTINATION quantfuzz/include/quantfuzz COMPONENT wheel)
