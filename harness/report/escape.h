// Escaping. Names, notes and messages come from users' files and kernels, and must never act as markup.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace quantfuzz::harness {

enum class Newlines : std::uint8_t { keep, show };

// Gives valid UTF-8, with stray bytes and control or bidirectional characters spelt out: \x1b, \u202e.
std::string visible(std::string_view text, Newlines newlines = Newlines::show);

// One word for a POSIX shell. It is visible() as it stands, so a printed command can be pasted.
std::string shell_quoted(const std::string& word);
// The same for a path, which a command must not take for a flag.
std::string shell_path(const std::string& path);

// For XML and HTML, in an element or in a quoted attribute.
std::string markup_text(std::string_view text, Newlines newlines = Newlines::show);

// A Markdown code span, and a code block with its closing newline. Backticks in `text` cannot end either.
std::string markdown_code(std::string_view text);
std::string markdown_block(std::string_view text);

}  // namespace quantfuzz::harness
