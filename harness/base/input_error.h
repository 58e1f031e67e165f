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

}  // namespace quantfuzz::harness
