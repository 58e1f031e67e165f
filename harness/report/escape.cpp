#include "harness/report/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>

namespace quantfuzz::harness {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 0;  // 0 if the text does not start with valid UTF-8.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  std::uint32_t code = lead & (0x7F >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeast[bytes] || code > 0x10FFFF || surrogate ? Character{} : Character{code, bytes};
}

bool is_control(std::uint32_t code) {
  const auto within = [&](std::uint32_t low, std::uint32_t high) { return code >= low && code <= high; };
  // After the C0 and C1 sets: line separators and bidirectional controls, then two that XML forbids.
  return code < ' ' || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) ||
         within(0xFFFE, 0xFFFF);
}

std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

}  // namespace

std::string visible(std::string_view text, Newlines newlines) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.bytes > 0 && (!is_control(next.code) || (next.code == '\n' && newlines == Newlines::keep))) {
      shown += text.substr(0, next.bytes);
    } else if (next.bytes > 1) {
      shown += fmt::format("\\u{:04x}", next.code);
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(text.front()));
    }
    text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
  }
  return shown;
}

std::string shell_quoted(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 ||
                        std::string_view("_-./=,:+@").find(static_cast<char>(c)) != std::string_view::npos);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted;
  if (visible(word) == word) {
    for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return "'" + quoted + "'";
  }
  // Not every shell has $'...', but all have printf.
  for (const unsigned char c : word)
    quoted += plain(c) && (c != '-' || !quoted.empty()) ? std::string(1, static_cast<char>(c))
                                                        : fmt::format("\\{:03o}", c);
  return fmt::format(R"~("$(printf '{}')")~", quoted);
}

std::string shell_path(const std::string& path) {
  return shell_quoted(path.starts_with('-') ? "./" + path : path);
}

std::string markup_text(std::string_view text, Newlines newlines) {
  std::string escaped;
  for (const char c : visible(text, newlines)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return "";
  const std::string_view pad = text.starts_with('`') || text.ends_with('`') ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence_for(text, 1), pad, visible(text));
}

std::string markdown_block(std::string_view text) {
  return fmt::format("{0}text\n{1}{2}{0}\n", fence_for(text, 3), visible(text, Newlines::keep),
                     text.ends_with('\n') ? "" : "\n");
}

}  // namespace quantfuzz::harness
