// The fused operators: each computes its values in float32, and hands them to dynamic_quant.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "mutants/fault.h"
#include "mutants/kernels/block_casts.h"
#include "mutants/kernels/block_kernels.h"

namespace quantfuzz::mutants {
namespace {

float float_at(const qf2_tensor& tensor, std::int64_t index) {
  return tensor.dtype == QF_FLOAT32
             ? static_cast<const float*>(tensor.data)[index]
             : decode_element(static_cast<const std::uint16_t*>(tensor.data)[index], tensor.dtype);
}

// Calls `produce(row, values)` for each row of y, then quantizes all the values.
template <class Produce>
int produce_and_quantize(const qf2_call& call, const Choices& choices, const Produce& produce) {
  const qf2_tensor& y = *qf2_output(&call, "y");
  const std::int64_t width = y.shape[y.rank - 1];
  std::vector<float> values(y.count);
  for (std::int64_t first = 0; first < y.count; first += width)
    produce(first / width, std::span(values).subspan(first, width));
  qf2_tensor x = *qf2_input(&call, "x");
  x.data = values.data();
  x.dtype = QF_FLOAT32;
  x.shape = y.shape;
  x.count = y.count;
  x.bytes = y.count * std::int64_t{sizeof(float)};
  const std::array<const qf2_tensor*, 2> inputs = {&x, nullptr};
  qf2_call inner = call;
  inner.inputs = inputs.data();
  return dynamic_quant(inner, choices);
}

float sum_of(std::span<const float> terms, SumOrder order) {
  switch (order) {
    case SumOrder::forwards: break;
    case SumOrder::backwards: return std::accumulate(terms.rbegin(), terms.rend(), 0.0F);
    case SumOrder::pairwise:
      if (terms.size() <= 2) break;
      return sum_of(terms.first(terms.size() / 2), order) + sum_of(terms.subspan(terms.size() / 2), order);
    case SumOrder::lanes: {
      std::array<float, 32> lanes{};
      for (std::size_t i = 0; i < terms.size(); ++i) lanes[i % lanes.size()] += terms[i];
      return sum_of(std::span(lanes).first(has(Fault::last_lane_not_summed) ? 31 : 32), SumOrder::pairwise);
    }
  }
  return std::accumulate(terms.begin(), terms.end(), 0.0F);
}

float mean_square(std::span<const float> row, int dtype, SumOrder order) {
  std::size_t summed = row.size();
  if (has(Fault::sum_drops_tail) && summed > 8) summed -= summed % 8;
  if (has(Fault::sum_of_first_4096)) summed = std::min<std::size_t>(summed, 4096);
  std::vector<float> squares(summed);
  for (std::size_t i = 0; i < summed; ++i)
    squares[i] = round_to(row[i] * row[i], has(Fault::squares_in_x_dtype) ? dtype : QF_FLOAT32);
  std::size_t count = row.size();
  if (has(Fault::mean_over_padded_length)) count = (count + 15) / 16 * 16;
  if (has(Fault::mean_over_one_fewer) && count > 1) --count;
  const float sum = sum_of(squares, order);
  // Both forms of the mean are within the bound.
  return order == SumOrder::lanes ? sum * (1.0F / static_cast<float>(count))
                                  : sum / static_cast<float>(count);
}

float inverse_root(float mean, float epsilon) {
  if (has(Fault::epsilon_outside_root)) return 1 / (std::sqrt(mean) + epsilon);
  if (has(Fault::epsilon_as_floor)) return 1 / std::sqrt(std::max(mean, epsilon));
  const float root = 1 / std::sqrt(mean + (has(Fault::epsilon_fixed) ? 1e-6F : epsilon));
  if (!has(Fault::rsqrt_estimate) || !std::isnormal(root)) return root;
  const int shift = 13 - std::ilogb(root);
  return std::ldexp(std::round(std::ldexp(root, shift)), -shift);
}

float silu(float gate, int dtype, bool by_reciprocal) {
  if (has(Fault::gate_clamped_at_20)) gate = std::clamp(gate, -20.0F, 20.0F);
  if (has(Fault::sigmoid_by_positive_exp)) return gate * (std::exp(gate) / (1 + std::exp(gate)));
  if (has(Fault::quick_gelu)) return gate / (1 + std::exp(-1.702F * gate));
  const float sum = 1 + round_to(std::exp(-gate), has(Fault::exp_in_x_dtype) ? dtype : QF_FLOAT32);
  if (has(Fault::sigmoid_without_gate)) return 1 / sum;
  return by_reciprocal ? gate * (1 / sum) : gate / sum;
}

}  // namespace

int rms_norm_quant(const qf2_call& call, const Choices& choices) {
  const qf2_tensor& x = *qf2_input(&call, "x");
  const qf2_tensor& weight = *qf2_input(&call, "weight");
  const qf2_tensor* residual = qf2_input(&call, "residual");
  const int steps = choices.rounds_steps ? x.dtype : QF_FLOAT32;
  float previous = 0;
  return produce_and_quantize(call, choices, [&](std::int64_t row, std::span<float> values) {
    const auto width = std::ssize(values);
    for (std::int64_t i = 0; i < width; ++i) values[i] = float_at(x, row * width + i);
    const float without_residual =
        has(Fault::mean_before_residual) ? mean_square(values, x.dtype, choices.sum_order) : 0;
    for (std::int64_t i = 0; residual != nullptr && i < width; ++i) {
      values[i] += float_at(*residual, (has(Fault::residual_of_first_row) ? 0 : row) * width + i);
      if (has(Fault::residual_sum_rounded)) values[i] = round_to(values[i], x.dtype);
    }
    float mean =
        has(Fault::mean_before_residual) ? without_residual : mean_square(values, x.dtype, choices.sum_order);
    if (has(Fault::sum_carried_to_fifth_row) && row % 4 == 0) mean += previous;
    previous = mean;
    const float root = inverse_root(mean, qf2_number(&call, "epsilon", 0));
    for (std::int64_t i = 0; i < width; ++i) {
      float factor = float_at(weight, has(Fault::weight_restarts_at_1024) ? i % 1024 : i);
      if (has(Fault::weight_plus_one)) factor += 1;
      if (has(Fault::weight_loses_sign)) factor = std::fabs(factor);
      if (has(Fault::weight_in_x_dtype)) factor = round_to(factor, x.dtype);
      const float normalized =
          round_to(values[i] * root, has(Fault::normalized_not_rounded) ? QF_FLOAT32 : steps);
      values[i] = round_to(normalized * factor, has(Fault::normalized_rounded) ? x.dtype : steps);
    }
  });
}

int silu_mul_quant(const qf2_call& call, const Choices& choices) {
  const qf2_tensor& x = *qf2_input(&call, "x");
  return produce_and_quantize(call, choices, [&](std::int64_t row, std::span<float> values) {
    const auto width = std::ssize(values);
    const std::int64_t first = row * (has(Fault::rows_of_half_stride) ? width : 2 * width);
    for (std::int64_t i = 0; i < width; ++i) {
      float gate = float_at(x, first + (has(Fault::halves_interleaved) ? 2 * i : i));
      float up = float_at(x, first + (has(Fault::halves_interleaved) ? 2 * i + 1 : width + i));
      if (has(Fault::halves_swapped)) std::swap(gate, up);
      const float activated = silu(gate, x.dtype, choices.sigmoid_first);
      values[i] = round_to(activated, has(Fault::activation_rounded) ? x.dtype : QF_FLOAT32) * up;
    }
  });
}

}  // namespace quantfuzz::mutants
