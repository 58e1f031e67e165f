#include "oracle/presets.h"

#include <algorithm>
#include <string>

#include "oracle/basics.h"

namespace quantfuzz::oracle {
namespace {

struct Row {
  std::string_view name;
  std::string_view base;
  std::vector<std::pair<std::string_view, std::string_view>> changes;  // A field, and its word or number.
  std::string_view source;
  std::string_view usual_cases;
  std::string_view limits;
  std::string_view op;
};

constexpr std::size_t kFirstPresets = 4;  // How many version 1 has.

std::vector<Row> preset_rows() {
  constexpr std::string_view kMx = "scale_dtype=float8_e8m0fnu scale=float8_e8m0fnu";
  constexpr std::string_view kNvfp4 = "scale_dtype=float8_e4m3fn scale=float8_e4m3fn";
  constexpr std::string_view kQ8 = "scale_dtype=float16 scale=float16 y_dtype=int8,float32 x=int8,float32";
  constexpr std::string_view kQ4 = "scale_dtype=float16 scale=float16 y_dtype=uint4,float32 x=uint4,float32";
  return {
      {"ascend", "", {}, "the Ascend C source kernels' arithmetic"},
      {"ascend-device", "ascend", {{"quotient", "one_ulp"}}, "the Ascend C kernels' arithmetic on a device"},
      // The specification dequantizes in the output's precision, and its reference code in float32. It has no
      // per-token operator.
      {"onnx",
       "ascend",
       {{"antiquant_intermediate", "unspecified"},
        {"offset_order", "after_rounding"},
        {"antiquant_offset", "subtract"},
        {"float16_overflow", "plain"},
        {"integer_nan", "unspecified"},
        {"float_nan", "nan"},
        {"flush", "none"},
        {"token_scale", "unspecified"},
        {"zero_row", "unspecified"},
        {"amax_nan", "unspecified"},
        {"offsets", "codes"},
        {"offset_form", "zero_point"}},
       "ONNX Runtime 1.24.2's QuantizeLinear and DequantizeLinear"},
      // PyTorch's casts to 8-bit floats overflow to NaN or Inf, and its quantizing operators clamp first.
      {"torch",
       "ascend",
       {{"division", "reciprocal"},
        {"antiquant_intermediate", "float32"},
        {"offset_order", "after_rounding"},
        {"antiquant_offset", "subtract"},
        {"float8_overflow", "unspecified"},
        {"float16_overflow", "plain"},
        {"integer_nan", "unspecified"},
        {"float_nan", "nan"},
        {"flush", "none"},
        {"token_scale", "divide"},
        {"scales", "positive"},
        {"offsets", "codes"},
        {"amax_floor", "1e-5"},
        {"offset_form", "zero_point"}},
       "PyTorch 2.10's quantized operators",
       "",
       "describes PyTorch on the CPU only, and not its per-token scales for bfloat16 x; `identify` names the "
       "recipe of such a kernel"},
      {"ieee",
       "onnx",
       {{"token_scale", "divide"},
        {"zero_row", "unguarded"},
        {"amax_nan", "propagate"},
        {"antiquant_intermediate", "float32"},
        {"offsets", "any"}},
       "plain IEEE arithmetic"},
      {"onnx-dynamic",
       "ieee",
       {{"zero_row", "scale_one"}, {"tiles", "normal"}},
       "ONNX Runtime 1.24.2's DynamicQuantizeLinear",
       "y_dtype=uint8 symmetric=false granularity=tensor scale=none"},
      {"ocp-mx", "ieee", {{"tiles", "finite"}}, "the OCP's MX, as in gfloat 0.5.2", kMx},
      {"torchao-mx-floor",
       "ieee",
       {{"scales", "positive"}, {"antiquant_intermediate", "y_dtype"}},
       "torchao 0.18.0's MX with floor",
       kMx},
      {"torchao-mx-ceil", "torchao-mx-floor", {{"exponent", "ceil"}}, "torchao 0.18.0's MX with ceil", kMx},
      {"torchao-mx-even",
       "torchao-mx-floor",
       {{"exponent", "rounded"}},
       "torchao 0.18.0's MX with even",
       kMx},
      {"torchao-mx-rceil",
       "torchao-mx-floor",
       {{"exponent", "ratio_ceil"}},
       "torchao 0.18.0's MX with rceil",
       kMx},
      {"torchao-nvfp4",
       "ieee",
       {{"division", "reciprocal"},
        {"global_scale", "multiply_folded"},
        {"scale_floor", "0x1p-6"},
        {"scales", "positive"}},
       "torchao 0.18.0's NVFP4",
       kNvfp4},
      {"torchao-affine",
       "ieee",
       {{"division", "reciprocal"},
        {"peak_code", "half_range"},
        {"scale_floor", "0x1p-23"},
        {"scale_intermediate", "x_dtype"},
        {"intermediate", "scale_dtype"},
        {"antiquant_intermediate", "y_dtype"},
        {"tiles", "finite"}},
       "torchao 0.18.0's affine quantization"},
      {"torchao-float8",
       "ieee",
       {{"scale_intermediate", "x_dtype"}},
       "torchao 0.18.0's float8",
       "y_dtype=float8_e4m3fn,float8_e5m2,float8_e4m3fnuz,float8_e5m2fnuz scale_dtype=float32 scale=none"},
      {"ggml-q8_0",
       "ieee",
       {{"division", "reciprocal"},
        {"token_codes", "unrounded"},
        {"zero_row", "times_zero"},
        {"ties", "away"},
        {"tiles", "normal"}},
       "Q8_0 of ggml 0.12.0 and gguf 0.19.0",
       kQ8},
      {"ggml-q8_0-simd",
       "ggml-q8_0",
       {{"token_codes", "amax"}, {"ties", "even"}},
       "Q8_0 of ggml 0.12.0's AVX2 path",
       kQ8},
      {"ggml-q4_0",
       "ggml-q8_0",
       {{"peak_code", "lowest"}, {"ties", "add_half"}, {"offset_order", "before_rounding"}},
       "Q4_0 of ggml 0.12.0 and gguf 0.19.0",
       kQ4},
      {"ggml-q4_1",
       "ggml-q8_0",
       {{"offset_form", "minimum"}, {"ties", "add_half"}},
       "Q4_1 of ggml 0.12.0 and gguf 0.19.0",
       kQ4},
      {"ggml-mxfp4",
       "ocp-mx",
       {{"float_ties", "toward_zero"}, {"negative_zero", "never"}, {"scales", "positive"}},
       "MXFP4 of ggml 0.12.0 and gguf 0.19.0",
       kMx},
      {"compressed-tensors",
       "ieee",
       {{"peak_code", "half_range"},
        {"exponent", "seven_quarters"},
        {"global_scale", "divide"},
        {"offset_order", "before_rounding"},
        {"zero_row", "scale_epsilon"},
        {"negative_zero", "add_zero"},
        {"scale_intermediate", "x_dtype"},
        {"intermediate", "scale_dtype"},
        {"antiquant_intermediate", "scale_dtype"},
        {"tiles", "finite"}},
       "compressed-tensors 0.21.0"},
      {"bitsandbytes-nf4",
       "ieee",
       {{"division", "reciprocal"}, {"zero_row", "times_zero"}, {"tiles", "normal"}},
       "bitsandbytes 0.51.0's NF4",
       "y_dtype=nf4,float32,float16,bfloat16 x=nf4,float32,float16,bfloat16"},
      {"vllm-group",
       "ieee",
       {{"amax_floor", "1e-10"},
        {"amax_nan", "ignore"},
        {"ties", "truncate"},
        {"integer_nan", "lowest"},
        {"float_nan", "unspecified"}},
       "vLLM's CUDA per-token-group quantization"},
      {"vllm-group-ue8m0",
       "vllm-group",
       {{"exponent", "ratio_ceil"}, {"scale_floor", "1e-10"}, {"tiles", "finite"}},
       "vLLM's CUDA per-token-group quantization with UE8M0 scales",
       kMx},
      {"vllm-group-triton",
       "vllm-group",
       {{"quotient", "two_ulp"}, {"tiles", "finite"}},
       "vLLM's Triton per-token-group quantization",
       "y_dtype=int8,float8_e4m3fn,float8_e5m2,float8_e4m3fnuz scale_dtype=float32 scale=none"},
      {"vllm-nvfp4",
       "ieee",
       {{"token_scale", "reciprocal"},
        {"division", "reciprocal"},
        {"global_scale", "divide_reciprocal"},
        {"quotient", "one_ulp"},
        {"flush", "divide"},
        {"zero_row", "times_zero"},
        {"tiles", "finite"}},
       "vLLM's NVFP4",
       kNvfp4},
      // The floors are 1 / (448 * 512) for float8, and float32's epsilon for int8.
      {"vllm-rms-fp8",
       "ieee",
       {{"producer", "round_steps"},
        {"scale_floor", "4.359654e-06"},
        {"amax_nan", "ignore"},
        {"float_nan", "unspecified"}},
       "vLLM's CUDA RMSNorm with dynamic float8 quantization",
       "y_dtype=float8_e4m3fn scale_dtype=float32",
       "",
       "rms_norm_quant"},
      {"vllm-rms-int8",
       "vllm-rms-fp8",
       {{"scale_floor", "0x1p-23"}, {"division", "reciprocal"}},
       "vLLM's CUDA RMSNorm with dynamic int8 quantization",
       "y_dtype=int8 scale_dtype=float32",
       "",
       "rms_norm_quant"},
      {"vllm-silu",
       "ieee",
       {{"scale_floor", "1e-10"}, {"amax_nan", "ignore"}, {"float_nan", "unspecified"}},
       "vLLM's CUDA SiLU and multiply with block quantization",
       "y_dtype=int8,float8_e4m3fn scale_dtype=float32",
       "",
       "silu_mul_quant"},
      {"sglang-silu",
       "vllm-group",
       {{"producer", "round_steps"},
        {"exp", "fast"},
        {"token_scale", "reciprocal"},
        {"token_codes", "amax"},
        {"quotient", "two_ulp"},
        {"tiles", "finite"}},
       "SGLang's per-token-group quantization with SiLU and multiply",
       "y_dtype=int8,float8_e4m3fn scale_dtype=float32",
       "",
       "silu_mul_quant"},
  };
}

std::vector<Preset> build_presets() {
  std::vector<Preset> all;
  for (const Row& row : preset_rows()) {
    const Preset* base =
        find_by(all, row.base, [](const Preset& each) { return std::string_view(each.recipe.name); });
    Recipe recipe = base != nullptr ? base->recipe : Recipe{};
    recipe.name = row.name;
    recipe.version = all.size() < kFirstPresets ? 1 : 2;
    for (const auto& [name, word] : row.changes) {
      const RecipeField& field = *find_recipe_field(name);
      const auto place = std::ranges::find(field.words, word) - field.words.begin();
      recipe =
          field.with(recipe, field.is_choice() ? static_cast<float>(place) : std::stof(std::string(word)));
    }
    all.push_back({std::move(recipe), row.source, row.usual_cases, row.limits, row.op});
  }
  return all;
}

}  // namespace

std::span<const Preset> presets(int version) {
  static const std::vector<Preset> kPresets = build_presets();
  static const std::vector<Preset> kFirst = [] {
    std::vector<Preset> first(kPresets.begin(), kPresets.begin() + kFirstPresets);
    for (Preset& preset : first) preset.recipe = in_version(preset.recipe, 1);
    return first;
  }();
  return version == 1 ? kFirst : kPresets;
}

std::optional<Recipe> find_preset(std::string_view name) {
  for (const Preset& preset : presets(2)) {
    if (preset.recipe.name == name) return preset.recipe;
  }
  return std::nullopt;
}

}  // namespace quantfuzz::oracle
