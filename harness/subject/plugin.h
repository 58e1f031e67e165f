// The kernels of a shared library that was built against plugin.h or plugin2.h. Failures throw InputError.
#pragma once

#include <chrono>
#include <filesystem>

#include "harness/subject/subject.h"

namespace quantfuzz::harness {

inline constexpr std::chrono::duration<double> kPluginLoadTimeout{30};

// Runs none of the library's code in this process: a child reads its declarations, and each worker loads it
// anew. So the library may safely crash or hang as it loads, or start threads, which a fork would lose.
std::vector<Subject> load_plugin(const std::filesystem::path& library,
                                 std::chrono::duration<double> timeout = kPluginLoadTimeout);

// For a fuzzer, which needs the library's coverage, and for a debugger. The library stays loaded.
std::vector<Subject> load_plugin_in_process(const std::filesystem::path& library);

// The first string in the library's file from `start` on, such as the name of a symbol; "" if there is none.
std::string text_in_library(const std::filesystem::path& library, std::string_view start);

// A plug-in's entry point for each ABI, or null if it does not export that one.
struct EntryPoints {
  decltype(&quantfuzz_plugin) abi1;
  decltype(&quantfuzz_plugin2) abi2;
};

// For a plug-in that is linked into the program. `name` is for the kernels that have none.
std::vector<Subject> subjects_from_plugin(const EntryPoints& plugin, const std::string& name);

}  // namespace quantfuzz::harness
