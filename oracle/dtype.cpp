#include "oracle/dtype.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "oracle/hifloat8.h"

namespace quantfuzz::oracle {

using enum MiniFloat::Specials;
using enum Integer::Sign;

namespace {

double e8m0_value(std::uint32_t code) {
  return code == 255 ? kNan : power_of_two(static_cast<int>(code) - 127);
}

double nf4_value(std::uint32_t code) {
  constexpr std::array<std::uint32_t, 16> kFloat32Bits = {
      0xBF800000, 0xBF3239B1, 0xBF066B30, 0xBECA32A0, 0xBE91A24D, 0xBE3D353F, 0xBDBA7871, 0x00000000,
      0x3DA2FAFF, 0x3E24CAE3, 0x3E7C04DD, 0x3EAD033A, 0x3EE1A4B8, 0x3F1007AB, 0x3F3913B3, 0x3F800000};
  return std::bit_cast<float>(kFloat32Bits[code]);
}

}  // namespace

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
    {DType::int2, "int2", "i2 s2", Integer(2, kSigned), 2},
    {DType::uint2, "uint2", "u2", Integer(2, kUnsigned), 2},
    {DType::uint4, "uint4", "u4", Integer(4, kUnsigned), 2},
    {DType::int16, "int16", "i16 s16 short <i2", Integer(16, kSigned), 2},
    {DType::uint16, "uint16", "u16 <u2", Integer(16, kUnsigned), 2},
    {DType::float4_e2m1fn, "float4_e2m1fn", "float4e2m1 fp4e2m1 f4e2m1 e2m1fn e2m1", MiniFloat(2, 1, 1, none),
     2},
    {DType::float6_e2m3fn, "float6_e2m3fn", "float6e2m3 fp6e2m3 f6e2m3 e2m3fn e2m3", MiniFloat(2, 3, 1, none),
     2},
    {DType::float6_e3m2fn, "float6_e3m2fn", "float6e3m2 fp6e3m2 f6e3m2 e3m2fn e3m2", MiniFloat(3, 2, 3, none),
     2},
    {DType::float8_e4m3fnuz, "float8_e4m3fnuz", "fp8e4m3fnuz f8e4m3fnuz e4m3fnuz",
     MiniFloat(4, 3, 8, nan_for_negative_zero), 2},
    {DType::float8_e5m2fnuz, "float8_e5m2fnuz", "fp8e5m2fnuz f8e5m2fnuz e5m2fnuz",
     MiniFloat(5, 2, 16, nan_for_negative_zero), 2},
    {DType::float8_e8m0fnu, "float8_e8m0fnu", "float8e8m0 fp8e8m0 f8e8m0 e8m0fnu e8m0 ue8m0",
     Codebook({.bits = 8, .value_of = e8m0_value, .ties = Rounding::ties_away}), 2},
    {DType::nf4, "nf4", "", Codebook({.bits = 4, .value_of = nf4_value, .ties = Rounding::ties_down}), 2},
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
