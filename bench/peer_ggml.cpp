// ggml's row functions for Q8_0 and Q4_0, from the library that $QUANTFUZZ_GGML names. It is loaded at run
// time, because only a build for this CPU has ggml's SIMD paths.
#include <cstdlib>

#include "bench/baselines.h"
#include "bench/loaded_function.h"

namespace quantfuzz::bench {
namespace {

const char* ggml_path() { return std::getenv("QUANTFUZZ_GGML"); }

}  // namespace

bool has_ggml() { return ggml_path() != nullptr && *ggml_path() != '\0'; }

Call prepare_ggml(const Workload& workload) {
  loaded_function<void()>(ggml_path(), "ggml_cpu_init")();
  const std::string format = workload.ggml_type() == GgmlType::q8_0 ? "q8_0" : "q4_0";
  const std::int64_t count = workload.size.rows * workload.size.columns;
  std::uint8_t* const x = workload.x.bytes.get();
  std::uint8_t* const y = workload.y.bytes.get();
  if (workload.work.op == Operator::ggml_antiquant) {
    auto* const row =
        loaded_function<void(const void*, float*, std::int64_t)>(ggml_path(), "dequantize_row_" + format);
    return [=] { row(x, reinterpret_cast<float*>(y), count); };
  }
  auto* const row =
      loaded_function<void(const float*, void*, std::int64_t)>(ggml_path(), "quantize_row_" + format);
  return [=] { row(reinterpret_cast<const float*>(x), y, count); };
}

}  // namespace quantfuzz::bench
