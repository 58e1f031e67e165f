// ggml's row functions for Q8_0 and Q4_0, from the library that $QUANTFUZZ_GGML names. It is loaded at run
// time, because only a build for this CPU has ggml's SIMD paths.
#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "bench/baselines.h"

namespace quantfuzz::bench {
namespace {

const char* ggml_path() { return std::getenv("QUANTFUZZ_GGML"); }

template <class Function>
Function* ggml_function(const std::string& name) {
  void* const library = dlopen(ggml_path(), RTLD_NOW);
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name.c_str());
  if (symbol == nullptr) throw std::runtime_error(std::string("QUANTFUZZ_GGML: ") + dlerror());
  return reinterpret_cast<Function*>(symbol);
}

}  // namespace

bool has_ggml() { return ggml_path() != nullptr && *ggml_path() != '\0'; }

Call prepare_ggml(const Workload& workload) {
  ggml_function<void()>("ggml_cpu_init")();
  const std::string format = workload.ggml_type() == GgmlType::q8_0 ? "q8_0" : "q4_0";
  const std::int64_t count = workload.size.rows * workload.size.columns;
  std::uint8_t* const x = workload.x.bytes.get();
  std::uint8_t* const y = workload.y.bytes.get();
  if (workload.work.op == Operator::ggml_antiquant) {
    auto* const row = ggml_function<void(const void*, float*, std::int64_t)>("dequantize_row_" + format);
    return [=] { row(x, reinterpret_cast<float*>(y), count); };
  }
  auto* const row = ggml_function<void(const float*, void*, std::int64_t)>("quantize_row_" + format);
  return [=] { row(reinterpret_cast<const float*>(x), y, count); };
}

}  // namespace quantfuzz::bench
