// quantfuzz-bench. Each benchmark, or row, is named SECTION/WORK/SHAPE/WHO, where WHO is the implementation
// that is timed. Its item count is the number of elements of x.
#include <benchmark/benchmark.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "bench/baselines.h"

namespace quantfuzz::bench {
namespace {

// The other libraries that a workload is timed in. A peer is left out where it takes over fifty times as long
// as a copy, because a ratio to an unoptimized path says nothing.
enum Peers : unsigned { kOnnxRuntime = 1, kOneDnn = 2, kXnnpack = 4, kGgml = 8 };

struct Entry {
  Work work;
  unsigned peers = 0;
};

using enum DType;
using enum Granularity;
using Op = Operator;

constexpr Work in_tiles(const char* name, Op op, DType x, DType scale, DType y,
                        std::array<std::int64_t, 2> block, int offset = 0) {
  return {.name = name,
          .op = op,
          .x = x,
          .scale = scale,
          .y = y,
          .granularity = tile,
          .offset = offset,
          .block = block};
}

// The two `channel` entries have a scale for each row, because the peers are fastest along that axis.
constexpr Entry kHeadline[] = {
    {{"quantize_f32_i8_channel", Op::quantize, float32, float32, int8, row}, kOnnxRuntime | kOneDnn},
    {{"quantize_f32_i8_tensor", Op::quantize, float32, float32, int8, tensor, 3}, kOnnxRuntime | kOneDnn},
    {{"quantize_f32_i8_multiply", Op::quantize, float32, float32, int8, tensor, 0, RoundMode::round,
      ScaleOp::multiply},
     kOneDnn | kXnnpack},
    {{"quantize_f16_e4m3", Op::quantize, float16, float16, float8_e4m3fn, tensor}},
    {{"ascend_quant_f16_i8", Op::ascend_quant, float16, float16, int8, column, 3}},
    {{"group_quant_bf16_i4", Op::group_quant, bfloat16, bfloat16, int4, row_group, 1}},
    {{"per_token_quant_bf16_i8", Op::per_token_quant, bfloat16, float32, int8, row}},
    {{"antiquant_i8_f32_channel", Op::antiquant, int8, float32, float32, row}, kOnnxRuntime | kOneDnn},
    {{"antiquant_i8_f32_tensor", Op::antiquant, int8, float32, float32, tensor},
     kOnnxRuntime | kOneDnn | kXnnpack},
    {{"antiquant_i4_f16_group", Op::antiquant, int4, float16, float16, column_group, 1}},
    {in_tiles("q8_0", Op::ggml_quant, float32, float16, int8, {1, 32}), kGgml},
    {in_tiles("q4_0", Op::ggml_quant, float32, float16, uint4, {1, 32}), kGgml},
    {in_tiles("mxfp8", Op::dynamic_quant, bfloat16, float8_e8m0fnu, float8_e4m3fn, {1, 32})},
    {in_tiles("mxfp4", Op::dynamic_quant, bfloat16, float8_e8m0fnu, float4_e2m1fn, {1, 32})},
    {in_tiles("nvfp4", Op::dynamic_quant, bfloat16, float8_e4m3fn, float4_e2m1fn, {1, 16})},
    {in_tiles("e4m3_1x128", Op::dynamic_quant, bfloat16, float32, float8_e4m3fn, {1, 128})},
    {in_tiles("e4m3_128x128", Op::dynamic_quant, bfloat16, float32, float8_e4m3fn, {128, 128})},
};

constexpr Entry kMore[] = {
    {{"quantize_f32_i8_last_axis", Op::quantize, float32, float32, int8, column}, kOnnxRuntime | kOneDnn},
    {{"antiquant_i8_f32_last_axis", Op::antiquant, int8, float32, float32, column}, kOnnxRuntime | kOneDnn},
    {{"group_quant_f32_i8", Op::group_quant, float32, float32, int8, row_group, 1}},
    {{"quantize_f16_hifloat8", Op::quantize, float16, float16, hifloat8, tensor}},
    {{"quantize_f16_hifloat8_hybrid", Op::quantize, float16, float16, hifloat8, tensor, 0,
      RoundMode::hybrid}},
    {{"ascend_quant_f16_i8_floor", Op::ascend_quant, float16, float16, int8, column, 3, RoundMode::floor}},
    {{"per_token_quant_bf16_e4m3", Op::per_token_quant, bfloat16, float32, float8_e4m3fn, row}},
    {{"antiquant_i8_f16_last_axis", Op::antiquant, int8, float16, float16, column, 3}},
    {{"antiquant_e4m3_bf16", Op::antiquant, float8_e4m3fn, bfloat16, bfloat16, row}},
    {{"antiquant_hifloat8_f16", Op::antiquant, hifloat8, float16, float16, row}},
    {in_tiles("asymmetric_u4_1x128", Op::dynamic_quant, bfloat16, float32, uint4, {1, 128}, 1)},
    {in_tiles("antiquant_q8_0_f32", Op::ggml_antiquant, int8, float16, float32, {1, 32}), kGgml},
    {in_tiles("antiquant_mxfp4_bf16", Op::block_antiquant, float4_e2m1fn, float8_e8m0fnu, bfloat16, {1, 32})},
};

constexpr Size kInCache{64, 1024};
constexpr Size kInMemory{4096, 4096};

bool any_row_failed = false;

// Consecutive benchmarks of one operation and size reuse the tensors, so that every implementation is timed
// on the same addresses.
const Workload& workload_for(const Work& work, Size size) {
  static std::unique_ptr<Workload> last;
  if (!last || &last->work != &work || last->size != size) {
    last.reset();
    last = std::make_unique<Workload>(work, size);
  }
  return *last;
}

// Checks that a peer computes the same operation as the port. Their arithmetic differs, so up to 1% of the
// results may be off by one code. For an exact comparison, use `quantfuzz check`.
void check_peer(const Workload& workload, const Call& call) {
  const Tensor& y = workload.y;
  workload.run({});
  const std::vector<std::uint8_t> ours(y.bytes.get(), y.bytes.get() + y.size_in_bytes());
  std::memset(y.bytes.get(), 0x55, ours.size());
  call();
  const std::size_t bits = ours.size() * 8 / workload.count();
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  const auto code = [&](const std::uint8_t* bytes, std::size_t i) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i * bits / 8, (bits + 7) / 8);
    return word >> (i * bits % 8) & mask;
  };
  std::size_t differing = 0;
  for (std::size_t i = 0; i < ours.size() * 8 / bits; ++i) {
    const std::uint64_t difference = code(ours.data(), i) - code(y.bytes.get(), i);
    if (((difference + 1) & mask) > 2)
      throw std::runtime_error("wrong result at element " + std::to_string(i));
    differing += difference != 0 ? 1 : 0;
  }
  if (differing > workload.count() / 100)
    throw std::runtime_error("more than 1% of the results differ from the port's");
}

using Prepare = std::function<Call(const Workload&)>;

auto* add_row(const std::string& section, const Work& work, Size size, const std::string& who,
              const Prepare& prepare) {
  const std::string name = section + "/" + work.name + "/" + std::to_string(size.rows) + "x" +
                           std::to_string(size.columns) + "/" + who;
  // Google Benchmark runs `body` several times to find the iteration count. Preparing the call can take
  // longer than those runs, so the prepared call is cached.
  static std::string prepared_name;
  static Call call;
  const auto body = [=, &work](benchmark::State& state) {
    try {
      if (prepared_name != name) {
        prepared_name.clear();
        call = nullptr;
        call = prepare(workload_for(work, size));
        prepared_name = name;
      }
      call();
      for (auto _ : state) call();
      state.SetItemsProcessed(state.iterations() * size.rows * size.columns);
    } catch (const std::exception& error) {
      any_row_failed = true;
      state.SkipWithError(error.what());
    }
  };
  // NOLINTNEXTLINE(readability-redundant-string-cstr): before 1.8 the library takes no std::string.
  return benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMicrosecond);
}

Prepare port(const Execution& execution) {
  return [execution](const Workload& workload) -> Call {
    return [&workload, execution] { workload.run(execution); };
  };
}

Call prepare_plan(const Workload& workload) {
  return [plan = workload.plan(), x = workload.x.bytes.get(), y = workload.y.bytes.get()] {
    if (const Status status = plan.run(x, y); !status.ok()) throw std::runtime_error(status.message);
  };
}

Prepare copy(int threads) {
  return [threads](const Workload& workload) { return prepare_copy(workload, threads); };
}

Prepare peer(Call (*prepare)(const Workload&)) {
  return [prepare](const Workload& workload) {
    Call call = prepare(workload);
    check_peer(workload, call);
    return call;
  };
}

void add_peers(const std::string& section, const Entry& entry, Size size) {
  const auto add = [&](Peers which, const char* who, Call (*prepare)(const Workload&)) {
    if ((entry.peers & which) != 0) add_row(section, entry.work, size, who, peer(prepare));
  };
#ifdef QUANTFUZZ_HAVE_ONNXRUNTIME
  add(kOnnxRuntime, "onnxruntime", prepare_onnxruntime);
#endif
#ifdef QUANTFUZZ_HAVE_ONEDNN
  add(kOneDnn, "onednn", prepare_onednn);
#endif
  if (has_xnnpack()) add(kXnnpack, "xnnpack", prepare_xnnpack);
  if (has_ggml()) add(kGgml, "ggml", prepare_ggml);
}

void add_comparison(const std::string& section, const Entry& entry, Size size) {
  add_row(section, entry.work, size, "quantfuzz", port({}));
  add_row(section, entry.work, size, "copy", copy(1));
  add_peers(section, entry, size);
}

// Calls so small that checks and dispatch matter. In the cache they still decide the race with XNNPACK.
void add_small_calls(const Entry& entry) {
  std::vector<Size> sizes = {{1, 64}, {1, 4096}};
  if ((entry.peers & kXnnpack) != 0) sizes.push_back(kInCache);
  for (const Size size : sizes) {
    add_row("small", entry.work, size, "quantfuzz", port({}));
    if (entry.work.op == Op::quantize || entry.work.op == Op::antiquant)
      add_row("small", entry.work, size, "plan", peer(prepare_plan));
    add_peers("small", entry, size);
  }
}

void add_threads(const Work& work, Size size) {
  for (const int threads : {1, 2}) {
    const std::string suffix = "_" + std::to_string(threads);
    add_row("threads", work, size, "quantfuzz" + suffix, port({.cores = threads}))->UseRealTime();
    add_row("threads", work, size, "copy" + suffix, copy(threads))->UseRealTime();
  }
}

void add_rows() {
  for (const Size size : {kInCache, kInMemory}) {
    for (const Entry& entry : kHeadline) add_comparison("headline", entry, size);
  }
  for (const Size size : {kInCache, kInMemory}) {
    for (const Entry& entry : kMore) add_comparison("more", entry, size);
  }
  for (const Entry& entry : kHeadline) add_small_calls(entry);
  for (const auto& [work, peers] : kHeadline) {
    for (const Target& target : targets()) {
      if (target.runnable) add_row("target", work, kInCache, std::string(target.name), port({target.name}));
    }
    add_threads(work, kInMemory);
    // A row of int4 must be even.
    const std::int64_t odd = work.x == int4 || work.y == int4 ? 0 : 1;
    for (const Size size : {Size{8192, 6 + odd}, Size{64, 1000 + odd}, Size{4096, 4098 + odd}}) {
      // ggml has only whole blocks.
      if (work.op != Op::ggml_quant) add_row("shape", work, size, "quantfuzz", port({}));
    }
    for (const Size size : {Size{8192, 4096}, Size{81920, 4096}})
      add_row("scaling", work, size, "quantfuzz", port({}));
  }
}

}  // namespace
}  // namespace quantfuzz::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const quantfuzz::Target& target : quantfuzz::targets()) {
    if (!target.runnable) continue;
    benchmark::AddCustomContext("target", std::string(target.name));
    break;
  }
  quantfuzz::bench::add_rows();
  const std::size_t rows_run = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (rows_run == 0) return 2;
  return quantfuzz::bench::any_row_failed ? 1 : 0;
}
