// Names, notes and messages come from users' files and kernels. In every format they must stay text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace quantfuzz::harness {

enum class Newlines : std::uint8_t { keep, show };

// Valid UTF-8 in which stray bytes, control characters and those that reorder text are spelt out: \x1b,
// \u202e.
std::string visible(std::string_view text, Newlines newlines = Newlines::show);

// For XML and HTML, in an element or in a quoted attribute.
std::string markup_text(std::string_view text, Newlines newlines = Newlines::show);

// A Markdown code span, which nothing in it can end; and the same for a block, with its closing newline.
std::string markdown_code(std::string_view text);
std::string markdown_block(std::string_view text);

}  // namespace quantfuzz::harness
