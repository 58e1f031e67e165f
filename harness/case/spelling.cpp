#include "harness/case/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "harness/case/named_formats.h"

namespace quantfuzz::harness {
namespace {

// Strips the decoration from "<class 'numpy.int8'>", "dtype('int8')", "torch.int8", "ACL_INT8", "int8_t"...
std::string bare_dtype(std::string_view text) {
  std::string word = normalized(text);
  using Affixes = std::pair<std::string_view, std::string_view>;
  for (const auto& [prefix, suffix] : {Affixes{"<class'", "'>"},
                                       {"dtype('", "')"},
                                       {"dtype(", ")"},
                                       {"tensor(", ")"},
                                       {"dt_", ""},
                                       {"acl_", ""},
                                       {"", "_t"}}) {
    if (word.size() > prefix.size() + suffix.size() && word.starts_with(prefix) && word.ends_with(suffix))
      word = word.substr(prefix.size(), word.size() - prefix.size() - suffix.size());
  }
  word.erase(0, word.rfind('.') + 1);
  std::erase_if(word, [](char c) { return c == '_' || c == '-'; });
  return word;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (auto start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  return lower;
}

std::string printable(std::string_view text) {
  constexpr std::size_t kEachEnd = 400;
  std::string fit = text.size() <= 2 * kEachEnd ? std::string(text)
                                                : fmt::format("{} ... {}", text.substr(0, kEachEnd),
                                                              text.substr(text.size() - kEachEnd));
  std::ranges::replace_if(fit, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return fit;
}

std::string in_quotes(std::string_view text) { return '\'' + printable(text) + '\''; }

std::optional<DType> find_dtype(std::string_view name) {
  for (const NumberFormat& type : number_formats()) {
    if (type.name == name) return type.dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view text) {
  const std::string word = bare_dtype(text);
  for (const NumberFormat& type : number_formats()) {
    if (fmt::format(" {} {} ", bare_dtype(type.name), type.spellings).find(' ' + word + ' ') !=
            std::string::npos &&
        !word.empty())
      return type.dtype;
  }
  if (word == "fp8" || word == "float8" || word == "f8")
    throw InputError("dtype {} is ambiguous: say float8_e4m3fn, float8_e5m2 or hifloat8", in_quotes(text));
  if (word == "fp4" || word == "float4" || word == "fp6" || word == "float6")
    throw InputError("dtype {} is ambiguous: say float4_e2m1fn, nf4, float6_e2m3fn or float6_e3m2fn",
                     in_quotes(text));
  if (word == "float8e4m3") {
    throw InputError(
        "dtype {} is ambiguous: in ml_dtypes it is a format with infinities, which no "
        "operator takes; the one that reaches 448 is float8_e4m3fn",
        in_quotes(text));
  }
  throw InputError("unknown dtype {}; the dtypes are {}", in_quotes(text),
                   fmt::join(find_attribute("y_dtype")->words, ", "));
}

std::optional<double> parse_non_finite(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string word = lower_case(text.substr(0, 9));
  if (word == "nan") return std::nan("");
  if (word == "inf" || word == "infinity") return negative ? -HUGE_VAL : HUGE_VAL;
  return std::nullopt;
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string_view word : split(text, ",xX []()")) shape.push_back(parse_integer(word));
  if (shape.size() > kMaxRank) throw InputError("a shape has at most {} dimensions", kMaxRank);
  if (!checked_count(shape)) throw InputError("shape {} is negative or too large", shape_text(shape));
  return shape;
}

std::string normalized(std::string_view text) {
  std::string word = lower_case(text);
  std::erase_if(word, [](char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; });
  return word;
}

const Operator& parse_operator(std::string_view text) {
  if (const Operator* op = find_operator(normalized(text))) return *op;
  if (const NamedFormat* format = find_named_format(text))
    throw InputError("{} is a named format, and here it takes the operator: {}", format->name, format->op);
  throw InputError("unknown operator '{}'; the operators are {}, and the named formats {}", text,
                   joined(operators(), ", ", &Operator::name),
                   joined(named_formats(), ", ", &NamedFormat::name));
}

std::int64_t parse_integer(std::string_view text, std::int64_t lowest, std::int64_t highest) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec != std::errc() || result.ptr != end) throw InputError("'{}' is not a 64-bit integer", text);
  if (value < lowest || value > highest) throw InputError("{} is outside {} to {}", value, lowest, highest);
  return value;
}

std::int64_t parse_attribute(const Attribute& attribute, std::string_view text) {
  if (attribute.is_dtype()) return static_cast<std::int64_t>(parse_dtype(text));
  const std::string word = normalized(text);
  if (attribute.kind == Attribute::Kind::integer) return parse_integer(word);
  if (attribute.kind == Attribute::Kind::number) {
    char* end = nullptr;
    const float number = std::strtof(word.c_str(), &end);
    if (word.empty() || *end != '\0')
      throw InputError("{} is {}, and must be a number", attribute.name, in_quotes(text));
    return std::bit_cast<std::uint32_t>(number);
  }
  if (attribute.kind == Attribute::Kind::flag && (word == "0" || word == "1")) return word == "1" ? 1 : 0;
  const auto found = std::ranges::find(attribute.words, word);
  if (found != attribute.words.end()) return found - attribute.words.begin();
  throw InputError("{} is '{}', and must be one of {}", attribute.name, text,
                   fmt::join(attribute.words, ", "));
}

Block parse_block(std::string_view text) {
  if (normalized(text) == "none") return {};
  const std::string word_of_extents = lower_case(std::string(text));
  if (word_of_extents.starts_with('x') || word_of_extents.ends_with('x') ||
      word_of_extents.find("xx") != std::string::npos)
    throw InputError("block {} lacks an extent; write it as 1x32", in_quotes(text));
  Shape extents;
  for (const std::string_view word : split(text, ",xX []()"))
    extents.push_back(with_context("block", [&] { return parse_integer(word); }));
  if (extents.size() > kMaxRank) throw InputError("block has more than {} extents", kMaxRank);
  return Block(extents);
}

void set_attribute(Attrs& attrs, const Attribute& attribute, std::string_view text) {
  if (attribute.kind != Attribute::Kind::list) return attribute.set(attrs, parse_attribute(attribute, text));
  attrs.block = parse_block(text);
}

std::string value_text(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return std::to_string(ordinal(dtype, bits));
  const double value = decode(dtype, bits);
  if (std::isnan(value)) return "nan";
  // The shortest decimal that rounds to a narrow float can be far from it: 450 for 448.
  if (dtype != DType::float32 && fmt::formatted_size("{}", value) <= 12) return fmt::format("{}", value);
  const float single = static_cast<float>(value);
  std::string text = fmt::format("{}", single);
  return encode_nearest(std::strtod(text.c_str(), nullptr), dtype) == bits ? text : fmt::format("{}", value);
}

std::string bits_text(DType dtype, std::uint64_t bits) {
  return fmt::format("0x{:0{}x}", bits, (info(dtype).bits + 3) / 4);
}

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

}  // namespace quantfuzz::harness
