// An entry and a tiling for CANN's block_epilogue_pertoken_quant.h.
#if __has_include("block_epilogue_pertoken_quant.h")
#include <quantfuzz/ascend.h>

#include <cstdlib>

#include "block_epilogue_pertoken_quant.h"

namespace {

using quantfuzz::ascend::Tensor;

template <class X, class Y>
void entry(const qf_call* call, uint32_t rows, uint32_t rows_at_once) {
  AscendC::TPipe pipe;
  // With bit 60 clear the kernel's own cast modes hold, as in the operator that ships it.
  AscendC::SetCtrlSpr<60, 60>(call->saturate);
  Cgmct::Gemm::Block::BlockEpiloguePertokenQuant<X, Y> kernel(&pipe);
  typename decltype(kernel)::Params params;
  params.workSpaceGMAddr = Tensor(call->x);
  params.yGmAddr = Tensor(call->y);
  params.yScaleGmAddr = Tensor(call->y_scale);
  params.rowLen = call->x->shape[call->x->rank - 1];
  params.ubAvail = rows_at_once;
  kernel.Init(params);
  kernel(rows);
}

template <class X>
auto entry_for(int y_dtype) {
  switch (y_dtype) {
    case QF_INT8: return entry<X, int8_t>;
    case QF_INT4: return entry<X, int4b_t>;
    case QF_FLOAT8_E4M3FN: return entry<X, fp8_e4m3fn_t>;
    case QF_FLOAT8_E5M2: return entry<X, fp8_e5m2_t>;
    default: return entry<X, hifloat8_t>;
  }
}

int run(const qf_call* call) {
  const int64_t rows = call->y_scale->count, padded = AscendC::AlignUp(call->x->shape[call->x->rank - 1], 32);
  const int64_t rows_at_once = (quantfuzz::ascend::local_memory_bytes(3510) - 1024) / (14 * padded);
  if (rows_at_once == 0) return QF_UNSUPPORTED;
  const int x = call->x->dtype, y = call->y->dtype;
  const auto chosen = x == QF_FLOAT32   ? entry_for<float>(y)
                      : x == QF_FLOAT16 ? entry_for<half>(y)
                                        : entry_for<bfloat16_t>(y);
  // A core without a row shows a fault of the kernel's, so only the test of that fault launches one.
  const bool idle_cores = std::getenv("QUANTFUZZ_TEST_IDLE_CORES") != nullptr;
  const int64_t cores = idle_cores ? call->cores : max(min(call->cores, rows), 1);
  return quantfuzz::ascend::launch(call, cores, [&] { chosen(call, rows, rows_at_once); });
}

}  // namespace

QF_PLUGIN({.op = "per_token_quant", .run = run})
#endif
