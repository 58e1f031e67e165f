#include "harness/files/text_encoding.h"

#include <filesystem>
#include <optional>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {
namespace {

// Nothing unless the first character, read in this encoding, is a byte-order mark or ASCII.
template <class Unit>
std::optional<std::string> transcoded(std::string_view bytes, bool big_endian) {
  constexpr std::size_t kWidth = sizeof(Unit);
  std::basic_string<Unit> units;
  for (std::size_t at = 0; at + kWidth <= bytes.size(); at += kWidth) {
    Unit unit = 0;
    for (std::size_t i = 0; i < kWidth; ++i)
      unit = unit << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : kWidth - 1 - i)]);
    if (at == 0 && unit != 0xFEFF && (unit == 0 || unit >= 0x80)) return std::nullopt;
    if (at > 0 || unit != 0xFEFF) units += unit;
  }
  if (bytes.size() < kWidth) return std::nullopt;
  if (bytes.size() % kWidth != 0) throw InputError("begins as UTF-{} text, and is cut short", 8 * kWidth);
  try {
    // A path is the standard library's only converter to UTF-8 that is not deprecated.
    return std::filesystem::path(units).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw InputError("begins as UTF-{} text, and has a code that is no character", 8 * kWidth);
  }
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  for (const auto read : {transcoded<char32_t>, transcoded<char16_t>}) {
    for (const bool big_endian : {false, true}) {
      if (auto text = read(bytes, big_endian)) return std::move(*text);
    }
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return std::string(bytes);
}

}  // namespace quantfuzz::harness
