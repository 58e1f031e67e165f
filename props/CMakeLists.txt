# A library, so that the same properties can be aimed at faulty kernels.
add_library(quantfuzz_properties STATIC arbitrary.cpp block_relations.cpp judged.cpp property.cpp relations.cpp)
target_link_libraries(quantfuzz_properties PUBLIC quantfuzz_harness PRIVATE rapidcheck)

add_executable(quantfuzz-props main.cpp)
target_link_libraries(quantfuzz-props PRIVATE quantfuzz_properties quantfuzz_harness quantfuzz_kernels GTest::gtest)
add_test(NAME properties COMMAND quantfuzz-props)
