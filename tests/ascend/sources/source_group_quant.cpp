// An entry and a tiling for CANN's group_quant_base.h.
#if __has_include("group_quant_base.h")
#include <quantfuzz/ascend.h>

#include <cstdio>
#include <cstdlib>

#include "kernel_operator.h"

struct GroupQuantTilingData {
  int64_t dimS, dimE, dimH, hasOffset, needCoreNum, preCoreNum, xRowNumPreCore, xRowNumPostCore;
};

// The toolkit builds the kernel once for each of 36 combinations of dtypes. The kernel reads these two macros
// only where a template parameter and a variable will do, so one build has them all.
static int y_dtype;
#define ORIG_DTYPE_Y y_dtype
#define DTYPE_SCALE T4
#include "group_quant_base.h"

namespace {

using quantfuzz::ascend::Tensor;

template <class Body>
void with_float(int dtype, const Body& body) {
  dtype == QF_FLOAT32 ? body(float{}) : dtype == QF_FLOAT16 ? body(half{}) : body(bfloat16_t{});
}

bool is_valid(const Tensor& x, const Tensor& scale, const Tensor& index, const Tensor& offset,
              const Tensor& y) {
  using Shape = std::vector<int64_t>;
  return x.dtype <= QF_BFLOAT16 && x.shape.size() == 2 && index.shape.size() == 1 &&
         scale.dtype <= QF_BFLOAT16 && scale.shape == Shape{index.shape[0], x.shape[1]} &&
         (index.dtype == QF_INT32 || index.dtype == QF_INT64) &&
         (offset.dtype < 0 ||
          (offset.dtype == scale.dtype && (offset.shape.empty() || offset.shape == Shape{1}))) &&
         (y.dtype == QF_INT8 || (y.dtype == QF_INT4 && x.shape[1] % 2 == 0));
}

// The test of the Trap paths reads their lines from this file.
void log_refusal(const char* message) {
  const char* path = std::getenv("QUANTFUZZ_TEST_TRAP_LOG");
  if (std::FILE* log = path != nullptr ? std::fopen(path, "a") : nullptr) {
    std::fprintf(log, "%s\n", message);
    std::fclose(log);
  }
}

int run(const qf_call* call) {
  const Tensor x = call->x, scale = call->scale, index = call->group_index, offset = call->offset,
               y = call->y;
  if (!is_valid(x, scale, index, offset, y)) return QF_INVALID_ARGUMENT;
  const int64_t rows = x.shape[0], cores = max(min(call->cores, rows), 1);
  const GroupQuantTilingData tiling = {rows,
                                       index.shape[0],
                                       x.shape[1],
                                       call->offset != nullptr,
                                       cores,
                                       rows % cores == 0 ? cores : rows % cores,
                                       (rows + cores - 1) / cores,
                                       rows / cores};
  y_dtype = y.dtype == QF_INT4 ? DT_INT4 : DT_INT8;
  const int status = quantfuzz::ascend::launch(call, cores, [&] {
    with_float(x.dtype, [&]<class X>(X) {
      with_float(scale.dtype, [&]<class Scale>(Scale) {
        const auto entry = [&]<class Index>(Index) {
          GroupQuant::GroupQuantBase<X, Scale, Index, Scale, int8_t> kernel;
          kernel.Init(x, scale, index, offset, y, &tiling);
          kernel.Process();
        };
        index.dtype == QF_INT32 ? entry(int32_t{}) : entry(int64_t{});
      });
    });
  });
  if (status > 0) log_refusal(call->message);
  return status;
}

}  // namespace

QF_PLUGIN({.op = "group_quant", .run = run, .validation = QF_VALIDATES_REFUSES})
#endif
