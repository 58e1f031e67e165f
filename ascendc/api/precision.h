// The choices of algorithm that division, roots, Exp and Ln take. The model's results are always the nearest
// ones, so a choice decides only whether subnormals are flushed.
#pragma once

#include "types.h"

namespace AscendC {

enum class DivAlgo : uint8_t {
  INTRINSIC,
  DIFF_COMPENSATION,
  FAST_INVERSE,
  PRECISION_1ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_FALSE,
  PRECISION_1ULP_FTZ_FALSE
};
using SqrtAlgo = DivAlgo;
using ExpAlgo = DivAlgo;
using LnAlgo = DivAlgo;
using LogAlgo = DivAlgo;

struct DivConfig {
  DivAlgo algo = DivAlgo::INTRINSIC;
};
using SqrtConfig = DivConfig;
using ExpConfig = DivConfig;
using LnConfig = DivConfig;

}  // namespace AscendC

namespace quantfuzz::ascend::model {

// `flushing` is one of div, sqrt, exp and ln.
constexpr Op with_algorithm(Op flushing, AscendC::DivAlgo algorithm) {
  if (algorithm < AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE) return flushing;
  return flushing == Op::div    ? Op::div_subnormal
         : flushing == Op::sqrt ? Op::sqrt_subnormal
         : flushing == Op::exp  ? Op::exp_subnormal
                                : Op::ln_subnormal;
}

}  // namespace quantfuzz::ascend::model
