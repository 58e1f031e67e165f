// The recipe choices that the block kernels implement, and the presets that their bases declare.
#pragma once

namespace quantfuzz::mutants {

enum class Format { float32, x_dtype, scale_dtype, y_dtype };
enum class Peak { highest, half_range, lowest };
enum class Exponent { floor, ceil, rounded, seven_quarters, ratio_ceil };
enum class Global { multiply, multiply_folded, divide, divide_reciprocal };
enum class OffsetForm { top, zero_point, minimum };
enum class CodesFrom { scale, unrounded, amax };
enum class ZeroTile { unguarded, scale_one, scale_epsilon, times_zero };
enum class Ties { even, away, toward_zero, truncate, add_half };
enum class NegativeZero { keep, add_zero, never };
enum class SumOrder { forwards, backwards, pairwise, lanes };

// The defaults are those of `ieee`. Where a preset leaves a choice unspecified, any value is correct.
struct Choices {
  const char* preset;
  Format scale_format = Format::float32;
  Format quantize_format = Format::float32;
  Format antiquant_format = Format::float32;
  bool flush_divide = false;
  bool amax_ignores_nan = false;
  float amax_floor = 0;
  float scale_floor = 0;
  Peak peak = Peak::highest;
  bool ratio_by_reciprocal = false;
  Exponent exponent = Exponent::floor;
  Global global = Global::multiply;
  OffsetForm offset_form = OffsetForm::zero_point;
  CodesFrom codes_from = CodesFrom::scale;
  ZeroTile zero_tile = ZeroTile::unguarded;
  bool codes_by_reciprocal = false;
  bool offset_before_rounding = false;
  Ties ties = Ties::even;
  Ties float_ties = Ties::even;
  NegativeZero negative_zero = NegativeZero::keep;
  bool integer_nan_lowest = false;
  bool float_nan_zero = false;
  SumOrder sum_order = SumOrder::forwards;
  bool sigmoid_first = false;  // SiLU as x * (1 / d), not x / d.
  bool rounds_steps = false;   // Of a fused producer, to x's dtype.
};

inline constexpr Choices kIeee{.preset = "ieee"};
inline constexpr Choices kIeeeBackwards{.preset = "ieee", .sum_order = SumOrder::backwards};
inline constexpr Choices kIeeePairwise{.preset = "ieee", .sum_order = SumOrder::pairwise};
inline constexpr Choices kIeeeLanes{.preset = "ieee", .sum_order = SumOrder::lanes};
inline constexpr Choices kIeeeSigmoid{.preset = "ieee", .sigmoid_first = true};
inline constexpr Choices kVllmRmsFp8{.preset = "vllm-rms-fp8",
                                     .amax_ignores_nan = true,
                                     .scale_floor = 1.0F / (448 * 512),
                                     .sum_order = SumOrder::lanes,
                                     .rounds_steps = true};
inline constexpr Choices kOnnx{.preset = "onnx"};
inline constexpr Choices kOnnxDynamic{.preset = "onnx-dynamic", .zero_tile = ZeroTile::scale_one};
// For the quantizers only: block_antiquant lacks this preset's added offset and saturating cast.
inline constexpr Choices kAscend{.preset = "ascend",
                                 .flush_divide = true,
                                 .ratio_by_reciprocal = true,
                                 .offset_form = OffsetForm::top,
                                 .offset_before_rounding = true,
                                 .float_nan_zero = true};

inline constexpr Choices kOcpMx{.preset = "ocp-mx"};
inline constexpr Choices kTorchaoMxFloor{.preset = "torchao-mx-floor", .antiquant_format = Format::y_dtype};
inline constexpr Choices kTorchaoMxCeil{
    .preset = "torchao-mx-ceil", .antiquant_format = Format::y_dtype, .exponent = Exponent::ceil};
inline constexpr Choices kTorchaoMxEven{
    .preset = "torchao-mx-even", .antiquant_format = Format::y_dtype, .exponent = Exponent::rounded};
inline constexpr Choices kTorchaoMxRceil{
    .preset = "torchao-mx-rceil", .antiquant_format = Format::y_dtype, .exponent = Exponent::ratio_ceil};
inline constexpr Choices kTorchaoNvfp4{.preset = "torchao-nvfp4",
                                       .scale_floor = 0x1p-6F,
                                       .global = Global::multiply_folded,
                                       .codes_by_reciprocal = true};
inline constexpr Choices kTorchaoAffine{.preset = "torchao-affine",
                                        .scale_format = Format::x_dtype,
                                        .quantize_format = Format::scale_dtype,
                                        .antiquant_format = Format::y_dtype,
                                        .scale_floor = 0x1p-23F,
                                        .peak = Peak::half_range,
                                        .codes_by_reciprocal = true};
inline constexpr Choices kTorchaoFloat8{.preset = "torchao-float8", .scale_format = Format::x_dtype};

inline constexpr Choices kGgmlQ80{.preset = "ggml-q8_0",
                                  .codes_from = CodesFrom::unrounded,
                                  .zero_tile = ZeroTile::times_zero,
                                  .codes_by_reciprocal = true,
                                  .ties = Ties::away};
inline constexpr Choices kGgmlQ80Simd{.preset = "ggml-q8_0-simd",
                                      .codes_from = CodesFrom::amax,
                                      .zero_tile = ZeroTile::times_zero,
                                      .codes_by_reciprocal = true};
inline constexpr Choices kGgmlQ40{.preset = "ggml-q4_0",
                                  .peak = Peak::lowest,
                                  .codes_from = CodesFrom::unrounded,
                                  .zero_tile = ZeroTile::times_zero,
                                  .codes_by_reciprocal = true,
                                  .offset_before_rounding = true,
                                  .ties = Ties::add_half};
inline constexpr Choices kGgmlQ41{.preset = "ggml-q4_1",
                                  .offset_form = OffsetForm::minimum,
                                  .codes_from = CodesFrom::unrounded,
                                  .zero_tile = ZeroTile::times_zero,
                                  .codes_by_reciprocal = true,
                                  .ties = Ties::add_half};
inline constexpr Choices kGgmlMxfp4{
    .preset = "ggml-mxfp4", .float_ties = Ties::toward_zero, .negative_zero = NegativeZero::never};

inline constexpr Choices kCompressedTensors{.preset = "compressed-tensors",
                                            .scale_format = Format::x_dtype,
                                            .quantize_format = Format::scale_dtype,
                                            .antiquant_format = Format::scale_dtype,
                                            .peak = Peak::half_range,
                                            .exponent = Exponent::seven_quarters,
                                            .global = Global::divide,
                                            .zero_tile = ZeroTile::scale_epsilon,
                                            .offset_before_rounding = true,
                                            .negative_zero = NegativeZero::add_zero};
inline constexpr Choices kBitsandbytesNf4{
    .preset = "bitsandbytes-nf4", .zero_tile = ZeroTile::times_zero, .codes_by_reciprocal = true};

inline constexpr Choices kVllmGroup{.preset = "vllm-group",
                                    .amax_ignores_nan = true,
                                    .amax_floor = 1e-10F,
                                    .ties = Ties::truncate,
                                    .integer_nan_lowest = true};
inline constexpr Choices kVllmGroupUe8m0{.preset = "vllm-group-ue8m0",
                                         .amax_ignores_nan = true,
                                         .amax_floor = 1e-10F,
                                         .scale_floor = 1e-10F,
                                         .exponent = Exponent::ratio_ceil,
                                         .ties = Ties::truncate,
                                         .integer_nan_lowest = true};
inline constexpr Choices kVllmNvfp4{.preset = "vllm-nvfp4",
                                    .flush_divide = true,
                                    .ratio_by_reciprocal = true,
                                    .global = Global::divide_reciprocal,
                                    .zero_tile = ZeroTile::times_zero,
                                    .codes_by_reciprocal = true};

}  // namespace quantfuzz::mutants
