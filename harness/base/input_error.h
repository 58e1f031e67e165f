#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace quantfuzz::harness {

// Something that the user gave us is wrong: exit status 2. The message names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
  template <class First, class... Rest>
  InputError(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : std::runtime_error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

// Runs `action`, and puts `context`, such as a file's name, in front of any InputError's message.
template <class Action>
auto with_context(std::string_view context, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", context, error.what());
  }
}

}  // namespace quantfuzz::harness
