#include "oracle/named_formats.h"

#include <fmt/format.h>

#include <vector>

namespace quantfuzz::oracle {
namespace {

struct FormatRow {
  std::string_view name;
  std::string_view codes;
  std::string_view scale;
  std::string_view recipe;
  std::string_view common;  // The clauses of both directions.
  bool symmetric = true;
  std::string_view offset = "none";  // What the inverse is given.
  bool only_float32 = false;
};

constexpr FormatRow kFormatRows[] = {
    {"mxfp4", "float4_e2m1fn", "float8_e8m0fnu", "ocp-mx", "block=1x32 ragged=false layout=low_first"},
    {"mxfp8", "float8_e4m3fn", "float8_e8m0fnu", "ocp-mx", "block=1x32 ragged=false"},
    {"nvfp4", "float4_e2m1fn", "float8_e4m3fn", "torchao-nvfp4", "block=1x16 ragged=false layout=low_first"},
    {"q8_0", "int8", "float16", "ggml-q8_0", "block=1x32 ragged=false layout=ggml", true, "none", true},
    {"q4_0", "uint4", "float16", "ggml-q4_0", "block=1x32 ragged=false layout=ggml", true,
     "uint4 zero_point=8", true},
    {"q4_1", "uint4", "float16", "ggml-q4_1", "block=1x32 ragged=false layout=ggml", false, "float16", true},
    {"nf4", "nf4", "float32", "bitsandbytes-nf4", "block=64 layout=high_first"},
    {"fp8-group128", "float8_e4m3fn", "float32", "vllm-group", "block=1x128 ragged=false"},
};

}  // namespace

std::span<const NamedFormat> named_formats() {
  static const std::vector<NamedFormat> kFormats = [] {
    std::vector<NamedFormat> all;
    for (const FormatRow& row : kFormatRows) {
      // Only a scale that is itself a minifloat needs a global scale for range, and even there it is
      // optional.
      const std::string common =
          fmt::format("{}{}", row.common, row.scale == "float8_e4m3fn" ? "" : " global_scale=none");
      all.push_back(
          {std::string(row.name), "dynamic_quant",
           fmt::format("{}y_dtype={} scale_dtype={} symmetric={} {} smooth=none",
                       row.only_float32 ? "x=float32 " : "", row.codes, row.scale, row.symmetric, common),
           row.recipe});
      all.push_back({fmt::format("{}-dequant", row.name), "antiquant",
                     fmt::format("x={} scale={} offset={} {}{}", row.codes, row.scale, row.offset,
                                 row.only_float32 ? "y_dtype=float32 " : "", common),
                     row.recipe});
    }
    return all;
  }();
  return kFormats;
}

}  // namespace quantfuzz::oracle
