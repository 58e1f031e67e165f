#include "tests/harness/planted.h"

#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <csignal>

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kLanes = 4;

std::int8_t to_int8(float value, bool in_tail, Planted fault) {
  if (fault == Planted::crashes_on_nan && std::isnan(value)) std::raise(SIGFPE);
  if (std::isnan(value)) return 0;
  if (fault == Planted::tail_converts_before_clamp && in_tail && value >= 0x1p31F) return INT8_MIN;
  return static_cast<std::int8_t>(
      std::clamp(fault == Planted::truncates ? value : std::nearbyint(value), -128.0F, 127.0F));
}

bool ends_are_sound(std::span<const std::int32_t> ends, std::int64_t rows, Planted fault) {
  const bool in_range =
      std::all_of(ends.begin(), ends.end(), [&](std::int32_t end) { return end >= 0 && end <= rows; });
  return !ends.empty() && in_range && ends.back() == rows &&
         (fault == Planted::missing_trap || std::is_sorted(ends.begin(), ends.end()));
}

bool arguments_are_sound(const qf_call& call) {
  return call.x->rank == 2 && call.scale->rank == 2 && call.group_index->rank == 1 &&
         call.scale->shape[0] == call.group_index->count && call.scale->shape[1] == call.x->shape[1] &&
         (call.offset == nullptr || (call.offset->count == 1 && call.offset->rank < 2));
}

int run(const qf_call& call, Planted fault) {
  if (fault == Planted::supports_nothing) return QF_UNSUPPORTED;
  if (!arguments_are_sound(call)) return QF_INVALID_ARGUMENT;
  if (call.x->count == 0) return QF_OK;
  const std::int64_t rows = call.x->shape[0];
  const std::int64_t width = call.x->shape[1];
  const std::span ends(static_cast<const std::int32_t*>(call.group_index->data), call.group_index->count);
  if (!ends_are_sound(ends, rows, fault)) return QF_INVALID_ARGUMENT;
  while (fault == Planted::hangs_on_three_rows && rows >= 3) ::pause();

  static float offset = 0;
  if (call.offset != nullptr || fault != Planted::remembers_offset)
    offset = call.offset != nullptr ? *static_cast<const float*>(call.offset->data) : 0;
  const auto* x = static_cast<const float*>(call.x->data);
  auto* y = static_cast<std::int8_t*>(call.y->data);
  const std::int64_t body = width / kLanes * kLanes;
  std::int64_t group = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    while (ends[group] <= row && fault != Planted::first_group_for_all) ++group;
    const float* scale = static_cast<const float*>(call.scale->data) + group * width;
    for (std::int64_t column = 0; column < width - (fault == Planted::skips_last_element ? 1 : 0); ++column) {
      y[row * width + column] =
          to_int8(x[row * width + column] * scale[column] + offset, body > 0 && column >= body, fault);
    }
    if (fault == Planted::tail_overrun && body < width)
      std::fill(y + (row + 1) * width, y + row * width + body + kLanes, 0);
  }
  if (fault == Planted::leaves_rounding_mode) std::fesetround(FE_TOWARDZERO);
  return QF_OK;
}

}  // namespace

Subject planted_subject(Planted fault) {
  return {.op = find_operator("group_quant"),
          .variants = {{"planted", through_abi1([fault](const qf_call* call) { return run(*call, fault); })}},
          .supports = Filter("x=float32 scale=float32 offset=float32,none group_index=int32 y_dtype=int8"),
          .validation = Validation::refuses};
}

}  // namespace quantfuzz::harness
