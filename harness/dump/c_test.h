// `replay --emit-c`: a case as a test in C, for a project that should not depend on quantfuzz.
#pragma once

#include "harness/files/case_file.h"

namespace quantfuzz::harness {

// The text of a program that needs only the public headers. Linked with a plug-in's source, it runs the case
// on each kernel that takes it. Throws InputError if the case is too large to write out.
std::string c_test_text(const CaseFile& file);

}  // namespace quantfuzz::harness
