file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(quantfuzz_oracle STATIC ${sources})
target_include_directories(quantfuzz_oracle SYSTEM PRIVATE ${QUANTFUZZ_BOOST_INCLUDE_DIR})
target_link_libraries(quantfuzz_oracle PUBLIC quantfuzz_headers fmt::fmt)
