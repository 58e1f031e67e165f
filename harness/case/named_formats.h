// Finds the named format that a user typed, and reads its filter.
#pragma once

#include "harness/case/case.h"
#include "oracle/named_formats.h"

namespace quantfuzz::harness {

// Null if the word names no format.
const NamedFormat* find_named_format(std::string_view word);
// The format's filter, and then `own`, whose clauses replace those with the same key.
std::string filter_with(const NamedFormat& format, std::string_view own);
// The value that the format's filter gives a key, or "".
std::string_view setting_of(const NamedFormat& format, std::string_view key);

}  // namespace quantfuzz::harness
