// Relations between the outputs of calls with a block.
#include <algorithm>
#include <cmath>

#include "harness/case/edit.h"
#include "harness/subject/ports.h"
#include "props/trial.h"

namespace quantfuzz::props {
namespace {

// A call of ordinary values, whose tiles no recipe leaves unspecified.
Case ordinary_case(Trial& trial) {
  CaseSpec spec = trial.arbitrary_spec();
  spec.style = {Aim::ordinary, ScaleStyle::fine, OffsetStyle::positive};
  Case input = trial.build(spec);
  // An ordinary code times its scale may still overflow a float16 x.
  RC_PRE(input.x().count() > 0 && std::ranges::all_of(input.x().pattern(), [&](std::uint64_t bits) {
           return std::isfinite(value_of(input.x().dtype(), bits));
         }));
  return input;
}

Tensor with_values_changed(const Tensor& tensor, const std::function<double(std::int64_t, double)>& change) {
  Bits bits(tensor.count());
  for (std::int64_t i = 0; i < tensor.count(); ++i)
    bits[i] = bits_of(change(i, value_at(tensor, i)), tensor.dtype());
  return tensor.with_repeated_bits(bits);
}

void a_tile_affects_no_other(Trial& trial) {
  const Case input = ordinary_case(trial);
  const TileIndexer tiles(input, tiling_of(input));
  const std::int64_t chosen = tiles.tile_of(static_cast<std::int64_t>(arbitrary_index(input.x().count())));
  const double poison = std::array{kNan, kInfinity, 0.0, -6e4}[arbitrary_index(4)];
  Case changed = input;
  changed.inputs.x() = with_values_changed(
      input.x(), [&](std::int64_t i, double x) { return tiles.tile_of(i) == chosen ? poison : x; });

  const std::vector<Outputs> before = trial.run(input);
  const std::vector<Outputs> after = trial.run(changed);
  for (std::size_t variant = 0; variant < before.size(); ++variant) {
    for (const TensorSpec& output : input.op->outputs) {
      const auto& old = before[variant][output];
      for (std::int64_t i = 0; old && i < old->count(); ++i) {
        require((output.is_y() ? tiles.tile_of(i) : i) == chosen ||
                    same_value(old->dtype(), old->bits(i), after[variant][output]->bits(i)),
                "another tile's result changed", i, changed);
      }
    }
  }
}

void doubling_x_doubles_only_the_scale(Trial& trial) {
  const Case input = ordinary_case(trial);
  Case doubled = input;
  doubled.inputs.x() = with_values_changed(input.x(), [](std::int64_t, double x) { return 2 * x; });
  const TileIndexer tiles(input, tiling_of(input));
  const TensorSpec& scale = *input.op->y().stage->operand_in(kScale);
  const DType dtype = input.attrs.scale_dtype;

  const std::vector<Outputs> before = trial.run(input);
  const std::vector<Outputs> after = trial.run(doubled);
  for (std::size_t variant = 0; variant < before.size(); ++variant) {
    for (std::int64_t i = 0; i < input.x().count(); ++i) {
      const double old_scale = value_at(*before[variant][scale], tiles.tile_of(i));
      const double new_scale = value_at(*after[variant][scale], tiles.tile_of(i));
      // Near the ends of its dtype a scale is floored or saturated, and a doubled float16 may overflow.
      if (!(std::fabs(old_scale) > 2 * smallest_normal(dtype) &&
            std::fabs(new_scale) < std::min(highest_value(dtype), 1e30)))
        continue;
      require(new_scale == 2 * old_scale, "the scale did not double", i, input);
      require(before[variant].y().bits(i) == after[variant].y().bits(i), "the code changed", i, input);
    }
  }
}

// The call that turns these outputs back into float32.
Case inverse_call(const Case& forward, const Outputs& outputs) {
  Case backward;
  backward.op = &find_operator("antiquant")->in_version(forward.op->version);
  backward.attrs = {.y_dtype = DType::float32, .block = forward.attrs.block};
  backward.inputs.x() = outputs.y();
  for (const TensorKind kind : {TensorKind::scale, TensorKind::offset})
    backward.given(kind) = outputs[*forward.op->y().stage->operand_in(register_for(kind))];
  if (const DType codes = outputs.y().dtype(); forward.attrs.symmetric && lowest_value(codes) == 0)
    backward.given(TensorKind::offset) = Tensor::from_bits(codes, {1}, Bits{(bit_mask(codes) + 1) / 2});
  backward.inputs[*backward.op->find_input("global_scale")] =
      forward.inputs[*forward.op->find_input("global_scale")];
  return backward;
}

void block_antiquant_undoes_it(Trial& trial) {
  Case forward = ordinary_case(trial);
  forward.inputs[*forward.op->find_input("smooth")].reset();
  forward.given(TensorKind::index).reset();
  const Outputs quantized = trial.run(forward).front();
  const Case backward = inverse_call(forward, quantized);
  const auto& global = backward.inputs[*backward.op->find_input("global_scale")];
  const Tensor& codes = quantized.y();
  const Tensor& scales = *backward.given(TensorKind::scale);
  const TileIndexer tiles(forward, tiling_of(forward));
  for (const Outputs& restored : trial.run_port(backward)) {
    for (std::int64_t i = 0; i < codes.count(); ++i) {
      const double stored = std::fabs(value_at(scales, tiles.tile_of(i)));
      const std::int64_t place = ordinal(codes.dtype(), codes.bits(i));
      // A code at an end of the range may have been clamped, and a subnormal scale has lost bits.
      if (place <= lowest_ordinal(codes.dtype()) || place >= highest_ordinal(codes.dtype()) ||
          stored < smallest_normal(scales.dtype()))
        continue;
      const double x = value_at(forward.x(), i);
      const double half_step = midpoint_above(codes.dtype(), std::abs(place)) - std::fabs(value_at(codes, i));
      // ggml takes its codes from the scale before that is rounded to float16, which adds 2^-11 of the
      // result.
      const double rounding = scales.dtype() == DType::float16 ? 0x1p-10 : 0x1p-20;
      const double bound =
          half_step * stored * (global ? value_at(*global, 0) : 1) * (1 + rounding) + std::fabs(x) * rounding;
      require(std::fabs(value_at(restored.y(), i) - x) <= bound, "the round trip is too far off", i, forward);
    }
  }
}

bool has_blocks(const Subject& subject) { return subject.op->version > 1; }
bool computes_block_scales(const Subject& subject) {
  return has_blocks(subject) && subject.op->computes_scale();
}

}  // namespace

std::span<const Property> block_properties() {
  static constexpr Property kProperties[] = {
      {"a_tile_affects_no_other", has_blocks, a_tile_affects_no_other},
      {"doubling_x_doubles_only_the_scale", computes_block_scales, doubling_x_doubles_only_the_scale},
      {"block_antiquant_undoes_it", computes_block_scales, block_antiquant_undoes_it},
  };
  return kProperties;
}

}  // namespace quantfuzz::props
