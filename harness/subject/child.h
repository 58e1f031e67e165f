#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace quantfuzz::harness {

// Runs `work` in a forked process and returns its answer. An exception there, a crash, an exit or a hang is
// an InputError here; `when` says what was going on: "while loading".
std::string run_in_child(std::string_view when, std::chrono::duration<double> timeout,
                         const std::function<std::string()>& work);

}  // namespace quantfuzz::harness
