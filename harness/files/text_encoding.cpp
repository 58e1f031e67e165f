#include "harness/files/text_encoding.h"

namespace quantfuzz::harness {
namespace {

constexpr std::uint32_t kByteOrderMark = 0xFEFF;

struct Encoding {
  std::size_t width;
  bool big_endian;

  [[nodiscard]] std::uint32_t unit(std::string_view bytes, std::size_t at) const {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < width; ++i)
      value = value << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : width - 1 - i)]);
    return value;
  }
};

void append_utf8(std::uint32_t code, std::string& out) {
  const int continuations = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  constexpr std::array<std::uint32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[continuations] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::string transcode(std::string_view bytes, const Encoding& encoding) {
  const auto fail = [&](std::size_t at) {
    throw InputError("begins as UTF-{} text, and is not at byte {}", 8 * encoding.width, at);
  };
  if (bytes.size() % encoding.width != 0) fail(bytes.size() - 1);
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += encoding.width) {
    std::uint32_t code = encoding.unit(bytes, at);
    if (encoding.width == 2 && code >> 10 == 0x36 && at + 2 < bytes.size() &&
        encoding.unit(bytes, at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (encoding.unit(bytes, at) & 0x3FF));
    }
    if (code > 0x10FFFF || code >> 11 == 0x1B) fail(at);
    if (at > 0 || code != kByteOrderMark) append_utf8(code, out);
  }
  return out;
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  for (const Encoding encoding : {Encoding{4, false}, {4, true}, {2, false}, {2, true}}) {
    const std::uint32_t first = bytes.size() >= encoding.width ? encoding.unit(bytes, 0) : 0;
    if (first == kByteOrderMark || (first > 0 && first < 0x80)) return transcode(bytes, encoding);
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return std::string(bytes);
}

}  // namespace quantfuzz::harness
