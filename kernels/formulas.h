// The arithmetic that a call of quantize or antiquant asks for. Plans need it as well as the operators.
#ifndef QUANTFUZZ_KERNELS_FORMULAS_H
#define QUANTFUZZ_KERNELS_FORMULAS_H

#include "kernels/dtypes.h"
#include "kernels/pipeline.h"

namespace quantfuzz::internal {

inline Formula quantize_formula(DType x, DType scale, const QuantizeOptions& options) {
  const Arithmetic product = multiplication(x, options.sqrt_mode ? DType::float32 : scale);
  return {.arithmetic = options.scale_op == ScaleOp::divide ? Arithmetic::divide : product,
          .round_mode = options.round_mode,
          .square_scale = options.sqrt_mode};
}

inline Formula antiquant_formula(DType x, DType scale) {
  if (scale == DType::float16 && (is_int8_or_int4(x) || x == DType::hifloat8)) {
    return {.arithmetic = Arithmetic::dequantize_half, .saturate = false};
  }
  return {.arithmetic = Arithmetic::dequantize};
}

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_FORMULAS_H
