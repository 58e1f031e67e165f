// The one place where the harness names the kernel library's casts.
#include <fmt/format.h>

#include "harness/sweep/casts.h"
#include "kernels/narrow.h"
#include "quantfuzz/kernels.h"

namespace quantfuzz::harness {
namespace {

using internal::NarrowCast;

Cast oracle_cast(const NarrowCast& narrow) {
  Cast cast{narrow.to, info(narrow.to).ties, narrow.saturate ? Overflow::saturate : Overflow::plain,
            narrow.saturate ? NanCast::zero : NanCast::keep};
  if (narrow.mode == RoundMode::floor) cast.rounding = Rounding::floor;
  if (narrow.mode == RoundMode::ceil) cast.rounding = Rounding::ceil;
  if (narrow.mode == RoundMode::trunc) cast.rounding = Rounding::trunc;
  if (narrow.mode == RoundMode::hybrid) cast.rounding = Rounding::hybrid;
  return cast;
}

std::string cast_name(const NarrowCast& narrow) {
  std::string text(name(narrow.to));
  if (narrow.mode != RoundMode::round)
    text += "-" + find_attribute("round_mode")->text({.round_mode = narrow.mode});
  return narrow.saturate ? text : text + "-plain";
}

void require(const Status& status) {
  if (!status.ok()) throw std::logic_error(fmt::format("the ports refused a cast: {}", status.message));
}

// A fused kernel has a cast of its own, which only an operator reaches. A scale of 1 leaves just that cast:
// the subnormals that a divide flushes would round to zero anyway.
void add_fused_kernels(const NarrowCast& narrow, const std::string& target, SweptCast& swept) {
  if (narrow.mode == RoundMode::hybrid || !narrow.saturate || info(narrow.to).bits > 8 || target == "EMU128")
    return;
  for (const ScaleOp op : {ScaleOp::multiply, ScaleOp::divide}) {
    // A fused divide needs FMA, which SSE4 lacks, and rounds only to nearest.
    if (op == ScaleOp::divide && (target == "SSE4" || narrow.mode != RoundMode::round)) continue;
    const auto run = [=](std::span<const float> in, void* out) {
      const std::array shape = {static_cast<std::int64_t>(in.size())};
      const float one = 1;
      require(quantize({in.data(), DType::float32, shape}, {&one, DType::float32, {}}, std::nullopt,
                       {out, narrow.to, shape}, {.scale_op = op, .round_mode = narrow.mode},
                       {.target = target}));
    };
    swept.kernels.push_back({target + (op == ScaleOp::divide ? "/divide" : "/multiply"), run});
  }
}

}  // namespace

std::vector<SweptCast> port_casts(std::span<const std::string> targets) {
  std::vector<SweptCast> casts;
  for (const NarrowCast& narrow : internal::narrow_casts()) {
    SweptCast& swept = casts.emplace_back(SweptCast{cast_name(narrow), oracle_cast(narrow)});
    for (const std::string& target : targets) {
      swept.kernels.push_back(
          {target, [=](std::span<const float> in, void* out) {
             require(internal::narrow(in, out, narrow.to, narrow.mode, narrow.saturate, target));
           }});
      add_fused_kernels(narrow, target, swept);
    }
  }
  for (const DType to : internal::block_casts()) {
    const Cast cast{to, Rounding::ties_even, info(to).bits > 8 ? Overflow::plain : Overflow::saturate};
    SweptCast& swept = casts.emplace_back(SweptCast{fmt::format("{}-block", name(to)), cast});
    for (const std::string& target : targets) {
      swept.kernels.push_back({target, [=](std::span<const float> in, void* out) {
                                 require(internal::narrow_as_blocks_do(in, out, to, target));
                               }});
    }
  }
  return casts;
}

}  // namespace quantfuzz::harness
