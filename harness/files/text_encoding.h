#pragma once

#include <string>
#include <string_view>

namespace quantfuzz::harness {

// Converts to UTF-8 without a byte-order mark. UTF-16 (which PowerShell's > writes) and UTF-32 are detected
// by their mark, or by the zeros around a first ASCII character. Throws InputError if they are malformed.
std::string to_utf8(std::string_view bytes);

}  // namespace quantfuzz::harness
