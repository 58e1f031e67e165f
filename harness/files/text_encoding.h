#pragma once

#include <string>
#include <string_view>

namespace quantfuzz::harness {

// UTF-8 without a byte-order mark. UTF-16 (what PowerShell's > writes) and UTF-32 are known by their mark, or
// by the zeros around a first character in ASCII. Throws InputError if such text is cut or malformed.
std::string to_utf8(std::string_view bytes);

}  // namespace quantfuzz::harness
