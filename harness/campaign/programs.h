// The programs that lie beside this one: the fuzz programs, and `quantfuzz-sanitized`, which is the same
// command line with the sanitizers' runtime and the instrumented ports.
#pragma once

#include <filesystem>

#include "harness/case/case.h"

namespace quantfuzz::harness {

std::filesystem::path own_folder();

// The path of quantfuzz-fuzz. Throws InputError if that program is missing.
std::filesystem::path fuzz_program();

// Replaces this process with quantfuzz-sanitized, on the same command line. Returns at once if this process
// has the sanitizers already, and throws InputError if that program is not there.
void rerun_sanitized();
// Replaces this process with itself, with gcc's AddressSanitizer loaded first, as that requires. Returns at
// once if it is loaded, and throws InputError if it cannot be.
void rerun_preloading(const std::string& runtime);
// Whether rerun_sanitized() has a program to hand over to.
bool has_sanitized_program();

}  // namespace quantfuzz::harness
