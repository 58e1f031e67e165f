#pragma once

#include <stdexcept>

namespace quantfuzz::harness {

// Something that the user gave us is wrong: exit status 2. The message names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace quantfuzz::harness
