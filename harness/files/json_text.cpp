#include "harness/files/json_text.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "harness/case/spelling.h"
#include "harness/files/file_limits.h"
#include "harness/files/json_field.h"
#include "harness/files/text_encoding.h"

namespace quantfuzz::harness {
namespace {

// A number that the JSON library would reject, and its place among the numbers of the text.
struct SpecialNumber {
  std::int64_t ordinal;
  double value;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' || c == '+' || c == '.';
}

bool overflows_double(std::string_view word) {
  // Few numbers are long enough, or have an exponent of three digits, to be worth a second parse.
  std::string_view exponent = word.substr(std::min(word.find_first_of("eE"), word.size() - 1) + 1);
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  if (word.size() <= 200 && (exponent.size() < 3 || exponent.starts_with('-'))) return false;
  try {
    return !Json::parse(word).is_number();
  } catch (const Json::out_of_range&) {
    return true;
  } catch (const Json::exception&) {
    return false;
  }
}

// One pass before parsing. It enforces the limits, and overwrites each special number with a 0 and spaces, so
// that lines and columns in the library's messages stay true.
std::deque<SpecialNumber> screen(std::string& text) {
  std::deque<SpecialNumber> specials;
  std::int64_t numbers = 0;
  std::int64_t values = 0;
  std::int64_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    const std::size_t start = at++;
    if (c == '"') {
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      ++at;
    } else if (is_word_character(c)) {
      while (at < text.size() && is_word_character(text[at])) ++at;
      const std::string_view word(text.data() + start, at - start);
      std::optional<double> special;
      const bool numeric = is_digit(c) || (c == '-' && word.size() > 1 && is_digit(word[1]));
      if (!numeric) special = parse_non_finite(word);
      if (numeric && overflows_double(word)) special = c == '-' ? -HUGE_VAL : HUGE_VAL;
      if (special) {
        specials.push_back({numbers, *special});
        std::fill_n(text.data() + start, word.size(), ' ');
        text[start] = '0';
      }
      numbers += numeric || special ? 1 : 0;
    } else if (c == '[' || c == '{') {
      if (++depth > kMaxJsonDepth) throw InputError("is nested more than {} deep", kMaxJsonDepth);
      ++values;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',' && ++values > kMaxJsonValues) {
      throw InputError("holds more than {} values; keep large tensors in a \"file\"", kMaxJsonValues);
    } else if (c == '\0') {
      // The library would take it for the end of the text.
      throw InputError("not valid JSON: byte {} is NUL", start);
    }
  }
  return specials;
}

// Builds the document from the library's events.
class Builder {
 public:
  explicit Builder(std::deque<SpecialNumber> specials) : specials_(std::move(specials)) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  // The library calls this only for numbers with a minus sign, so a 0 here was written as -0.
  bool number_integer(std::int64_t value) { return add_number(value == 0 ? Json(-0.0) : Json(value)); }
  bool number_unsigned(std::uint64_t value) { return add_number(value); }
  bool number_float(double value, const std::string& /*text*/) { return add_number(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }

  bool key(std::string& value) {
    open_.back().keys.push_back(std::move(value));
    return true;
  }

  bool end_array() {
    Json array(std::move(open_.back().values));
    open_.pop_back();
    return add(std::move(array));
  }

  // Members are appended, and duplicates found by sorting: inserting each would take quadratic time.
  bool end_object() {
    Container members = std::move(open_.back());
    open_.pop_back();
    std::vector<std::string_view> sorted(members.keys.begin(), members.keys.end());
    std::ranges::sort(sorted);
    if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end())
      JsonField(root_, path()).fail("\"{}\" is given twice", *twice);
    Json::object_t object;
    object.reserve(members.keys.size());
    for (std::size_t i = 0; i < members.keys.size(); ++i)
      object.emplace_back(std::move(members.keys[i]), std::move(members.values[i]));
    return add(std::move(object));
  }

  [[noreturn]] bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                                const Json::exception& error) {
    const std::string_view what = error.what();
    const std::string near = path();
    JsonField(root_).fail("not valid JSON{}{}: {}", near.empty() ? "" : " near ", near,
                          what.substr(what.find("] ") + 2));
  }

  Json take() { return std::move(root_); }

 private:
  struct Container {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  bool open() {
    open_.emplace_back();
    return true;
  }

  bool add(Json value) {
    (open_.empty() ? root_ : open_.back().values.emplace_back()) = std::move(value);
    return true;
  }

  bool add_number(Json value) {
    if (!specials_.empty() && specials_.front().ordinal == numbers_) {
      value = specials_.front().value;
      specials_.pop_front();
    }
    ++numbers_;
    return add(std::move(value));
  }

  [[nodiscard]] std::string path() const {
    std::string text;
    for (const Container& container : open_) {
      if (!container.keys.empty()) text += (text.empty() ? "" : ".") + container.keys.back();
    }
    return text;
  }

  std::deque<SpecialNumber> specials_;
  std::int64_t numbers_ = 0;
  std::vector<Container> open_;
  Json root_;
};

}  // namespace

Json parse_json(std::string_view text) {
  std::string utf8 = to_utf8(text);
  if (utf8.find_first_not_of(" \t\r\n") == std::string::npos) throw InputError("is empty");
  Builder builder(screen(utf8));
  Json::sax_parse(utf8, &builder);
  return builder.take();
}

}  // namespace quantfuzz::harness
