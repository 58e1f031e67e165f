#include "oracle/dtype.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "oracle/hifloat8.h"

namespace quantfuzz::oracle {

using enum MiniFloat::Specials;
using enum Integer::Sign;

// One row for each dtype, in the order of their numbers. It is built before every other static object, so
// that info(), which runs for each element, need not test whether it exists yet.
[[gnu::init_priority(101)]] std::vector<NumberFormat> format_table = {
    {DType::float32, "float32", "fp32 f32 float single <f4", MiniFloat(8, 23, 127, ieee), 1},
    {DType::float16, "float16", "fp16 f16 half <f2", MiniFloat(5, 10, 15, ieee), 1},
    {DType::bfloat16, "bfloat16", "bf16", MiniFloat(8, 7, 127, ieee), 1},
    {DType::int8, "int8", "i8 s8 qint8 |i1 <i1", Integer(8, kSigned), 1},
    {DType::uint8, "uint8", "u8 quint8 |u1 <u1", Integer(8, kUnsigned), 1},
    {DType::int4, "int4", "i4 s4 int4b", Integer(4, kSigned), 1, NumberFormat::kPacked},
    {DType::int32, "int32", "i32 s32 qint32 <i4", Integer(32, kSigned), 1},
    {DType::int64, "int64", "i64 s64 long <i8", Integer(64, kSigned), 1},
    {DType::float8_e4m3fn, "float8_e4m3fn", "fp8e4m3fn f8e4m3fn e4m3fn fp8e4m3 f8e4m3 e4m3",
     MiniFloat(4, 3, 7, nan_at_top), 1},
    {DType::float8_e5m2, "float8_e5m2", "fp8e5m2 f8e5m2 e5m2", MiniFloat(5, 2, 15, ieee), 1},
    {DType::hifloat8, "hifloat8", "hif8 hifp8", hifloat8_codebook(), 1},
};

NumberFormat::NumberFormat(DType number, std::string_view own_name, std::string_view other_spellings,
                           AnyEncoding kind, int since_version, Packing packing)
    : Encoding(std::visit([](const Encoding& common) { return common; }, kind)),
      dtype(number),
      name(own_name),
      spellings(other_spellings),
      encoding(std::move(kind)),
      version(since_version),
      stored_bits(packing == kPacked ? bits : std::max<int>(std::bit_ceil<unsigned>(bits), 8)) {
  std::visit(
      [&](const auto& each) {
        lowest_value = each.decode(each.from_ordinal(lowest_ordinal));
        highest_value = each.decode(each.from_ordinal(highest_ordinal));
        least_value = lowest_value > 0 ? lowest_value : each.decode(each.from_ordinal(1));
        for (std::size_t byte = 0; bits <= 8 && byte < byte_values.size(); ++byte)
          byte_values[byte] = each.decode(byte % (1U << bits));
      },
      encoding);
}

std::span<const NumberFormat> number_formats(int version) {
  return {format_table.begin(), std::ranges::find_if(format_table, [&](const NumberFormat& each) {
            return each.version > version;
          })};
}

void add_number_format(NumberFormat format) {
  if (static_cast<std::size_t>(format.dtype) != format_table.size())
    throw std::logic_error("a new dtype takes the next free number");
  format_table.push_back(std::move(format));
}

}  // namespace quantfuzz::oracle
