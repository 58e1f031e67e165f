#include "harness/sweep/shard.h"

#include <charconv>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {

Shard Shard::parse(std::string_view text) {
  const auto read = [](std::string_view digits, std::int64_t& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && end == digits.data() + digits.size();
  };
  Shard shard;
  const auto slash = text.find('/');
  if (slash == std::string_view::npos || !read(text.substr(0, slash), shard.index) ||
      !read(text.substr(slash + 1), shard.count) || shard.count < 1 || shard.index < 0 ||
      shard.index > shard.count) {
    throw InputError("--shard is '{}', and must be I/N with I from 1 to N, such as 3/8", text);
  }
  return shard;
}

}  // namespace quantfuzz::harness
