# The CPU model of Ascend C. Each plug-in links a private copy, because the model's state is global.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_library(quantfuzz_ascendc STATIC ${model_sources} host/run_tiling.cpp)
add_library(quantfuzz::ascendc ALIAS quantfuzz_ascendc)
target_link_libraries(quantfuzz_ascendc PRIVATE quantfuzz_headers Threads::Threads)
set_target_properties(quantfuzz_ascendc PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      QUANTFUZZ_HEADERS ${CMAKE_CURRENT_SOURCE_DIR})
# Neither flag changes a value. They let the compiler vectorize loops that compare floats or take roots.
target_compile_options(quantfuzz_ascendc PRIVATE -fno-trapping-math -fno-math-errno)

# What an install's package gives under these names, so that the CMake functions work in this build too.
add_library(quantfuzz::plugin ALIAS quantfuzz_headers)
add_executable(quantfuzz::quantfuzz ALIAS quantfuzz)
include(../cmake/AddAscendKernel.cmake)
