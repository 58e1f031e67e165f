// The number format of each dtype. Other code should test a format's properties, not name particular dtypes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "oracle/encoding.h"
#include "quantfuzz/types.h"

namespace quantfuzz::oracle {

struct NumberFormat : Encoding {
  // A format narrower than a byte takes a whole one, with its code in the low bits, unless it is kPacked.
  enum Packing : bool { kWholeBytes, kPacked /* two 4-bit codes to a byte */ };

  // `other_spellings` are lower case, without underscores, and separated by spaces.
  NumberFormat(DType number, std::string_view own_name, std::string_view other_spellings, AnyEncoding kind,
               int since_version, Packing packing = kWholeBytes);

  DType dtype;
  std::string_view name;
  std::string_view spellings;
  AnyEncoding encoding;
  int version;  // The first contract version with this dtype: see oracle/registry.h.
  int stored_bits;

  // Precomputed from the encoding.
  double lowest_value;
  double highest_value;
  double least_value;                     // The smallest positive value.
  std::array<double, 256> byte_values{};  // Each code's value, for a format of up to 8 bits.
};

extern std::vector<NumberFormat> format_table;  // Indexed by DType. Use it through the functions below.

inline const std::vector<NumberFormat>& number_formats() { return format_table; }
// The formats that exist in that version of the contract.
std::span<const NumberFormat> number_formats(int version);
// Adds a format whose dtype is the next free number. Call it before anything else uses the oracle.
void add_number_format(NumberFormat format);

inline const NumberFormat& info(DType dtype) { return format_table[static_cast<std::size_t>(dtype)]; }
inline std::string_view name(DType dtype) { return info(dtype).name; }
inline bool is_integer(DType dtype) { return std::holds_alternative<Integer>(info(dtype).encoding); }
inline bool is_narrow_float(DType dtype) { return !is_integer(dtype) && info(dtype).bits <= 8; }
// A narrow float with a sign, an exponent and a mantissa.
inline bool is_minifloat(DType dtype) {
  return is_narrow_float(dtype) && std::holds_alternative<MiniFloat>(info(dtype).encoding);
}
// A format that holds only powers of two, and so serves only as a scale.
inline bool is_exponent_only(DType dtype) { return info(dtype).lowest_value > 0; }
inline bool is_packed(DType dtype) { return info(dtype).stored_bits < 8; }
inline std::uint64_t bit_mask(DType dtype) { return UINT64_MAX >> (64 - info(dtype).bits); }
inline std::int64_t byte_size(DType dtype, std::int64_t count) {
  return is_packed(dtype) ? (count + 1) / 2 : count * (info(dtype).stored_bits / 8);
}

inline std::int64_t lowest_ordinal(DType dtype) { return info(dtype).lowest_ordinal; }
inline std::int64_t highest_ordinal(DType dtype) { return info(dtype).highest_ordinal; }
inline double lowest_value(DType dtype) { return info(dtype).lowest_value; }
inline double highest_value(DType dtype) { return info(dtype).highest_value; }
// 0 for an integer.
inline double smallest_normal(DType dtype) {
  return is_integer(dtype) ? 0 : power_of_two(info(dtype).format.min_exponent);
}
// The zero points that are codes of this dtype: an integer's range, and only 0 for a float.
inline double lowest_zero_point(DType dtype) { return is_integer(dtype) ? lowest_value(dtype) : 0; }
inline double highest_zero_point(DType dtype) { return is_integer(dtype) ? highest_value(dtype) : 0; }

}  // namespace quantfuzz::oracle
