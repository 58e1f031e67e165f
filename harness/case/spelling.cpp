#include "harness/case/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace quantfuzz::harness {
namespace {

constexpr std::pair<std::string_view, DType> kAliases[] = {
    {"fp32", DType::float32},
    {"f32", DType::float32},
    {"float", DType::float32},
    {"single", DType::float32},
    {"fp16", DType::float16},
    {"f16", DType::float16},
    {"half", DType::float16},
    {"bf16", DType::bfloat16},
    {"i8", DType::int8},
    {"s8", DType::int8},
    {"qint8", DType::int8},
    {"u8", DType::uint8},
    {"quint8", DType::uint8},
    {"i4", DType::int4},
    {"s4", DType::int4},
    {"i32", DType::int32},
    {"s32", DType::int32},
    {"qint32", DType::int32},
    {"i64", DType::int64},
    {"long", DType::int64},
    {"e4m3fn", DType::float8_e4m3fn},
    {"fp8_e4m3fn", DType::float8_e4m3fn},
    {"f8_e4m3", DType::float8_e4m3fn},
    {"float8e4m3fn", DType::float8_e4m3fn},
    {"e5m2", DType::float8_e5m2},
    {"fp8_e5m2", DType::float8_e5m2},
    {"f8_e5m2", DType::float8_e5m2},
    {"float8e5m2", DType::float8_e5m2},
    {"hif8", DType::hifloat8},
};

std::string normalized(std::string_view text) {
  std::string word;
  for (const char c : text) {
    if (std::isspace(static_cast<unsigned char>(c)) == 0)
      word += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return word;
}

}  // namespace

DType parse_dtype(std::string_view text) {
  std::string word = normalized(text);
  for (const std::string_view prefix : {"torch.", "numpy.", "np.", "jnp.", "ml_dtypes.", "dt_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  for (const DTypeInfo& type : kDTypes) {
    if (type.name == word) return type.dtype;
  }
  for (const auto& [alias, dtype] : kAliases) {
    if (alias == word) return dtype;
  }
  throw InputError(fmt::format("unknown dtype '{}'; the dtypes are {}", text,
                               fmt::join(find_attribute("y_dtype")->words, ", ")));
}

const Operator& parse_operator(std::string_view text) {
  if (const Operator* op = find_operator(normalized(text))) return *op;
  std::vector<std::string_view> names;
  for (const Operator& op : operators()) names.push_back(op.name);
  throw InputError(fmt::format("unknown operator '{}'; the operators are {}", text, fmt::join(names, ", ")));
}

std::int64_t parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end)
    throw InputError(fmt::format("'{}' is not a 64-bit integer", text));
  return value;
}

std::int64_t parse_attribute(const Attribute& attribute, std::string_view text) {
  if (attribute.name == "y_dtype") return static_cast<std::int64_t>(parse_dtype(text));
  const std::string word = normalized(text);
  if (attribute.kind == Attribute::Kind::integer) return parse_integer(word);
  if (attribute.kind == Attribute::Kind::flag && (word == "0" || word == "1")) return word == "1" ? 1 : 0;
  const auto found = std::find(attribute.words.begin(), attribute.words.end(), word);
  if (found != attribute.words.end()) return found - attribute.words.begin();
  throw InputError(fmt::format("{} is '{}', and must be one of {}", attribute.name, text,
                               fmt::join(attribute.words, ", ")));
}

std::string value_text(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return std::to_string(integer_value(dtype, bits));
  const double value = decode(dtype, bits);
  if (std::isnan(value)) return "nan";
  // The shortest decimal that rounds to a narrow float can be far from it: 450 for 448.
  if (dtype != DType::float32 && fmt::formatted_size("{}", value) <= 12) return fmt::format("{}", value);
  const float single = static_cast<float>(value);
  std::string text = fmt::format("{}", single);
  return encode_nearest(std::strtod(text.c_str(), nullptr), dtype) == bits ? text : fmt::format("{}", value);
}

std::string bits_text(DType dtype, std::uint64_t bits) {
  return fmt::format("0x{:0{}x}", bits, info(dtype).bits / 4);
}

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

}  // namespace quantfuzz::harness
