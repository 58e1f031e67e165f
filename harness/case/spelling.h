// Parsing and printing of dtypes, shapes, attributes and numbers, as users write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// These parsers throw InputError, with a message that lists the valid choices.
DType parse_dtype(std::string_view text);  // Also "fp16", "FP32", "half", "torch.int8" and the like.
const Operator& parse_operator(std::string_view text);  // Its first version. Not for a named format.
std::int64_t parse_integer(std::string_view text, std::int64_t lowest = INT64_MIN,
                           std::int64_t highest = INT64_MAX);
std::int64_t parse_attribute(const Attribute& attribute, std::string_view text);  // Not for a list.
Block parse_block(std::string_view text);  // "1x32", "1,32" or "[1, 32]"; or "none".
void set_attribute(Attrs& attrs, const Attribute& attribute, std::string_view text);
Shape parse_shape(std::string_view text);  // "17,130", "17x130", "[17, 130]" or "(17, 130)".

std::optional<DType> find_dtype(std::string_view name);         // By its own name only.
std::optional<double> parse_non_finite(std::string_view text);  // "nan", "NaN", "-inf", "+Infinity".

inline constexpr std::string_view kClauseSeparators = " \t\r\n;";                         // In a filter.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);  // No word is empty.
std::string lower_case(std::string_view text);
std::string normalized(std::string_view text);  // In lower case, and without white space.
// A user's text for a message: without control characters, and without its middle if it is long.
std::string printable(std::string_view text);
std::string in_quotes(std::string_view text);

// The shortest decimal that reads back as these bits; "inf", "-inf" or "nan" otherwise.
std::string value_text(DType dtype, std::uint64_t bits);
std::string bits_text(DType dtype, std::uint64_t bits);  // "0x3c01"
std::string shape_text(const Shape& shape);              // "[17,130]"

}  // namespace quantfuzz::harness
