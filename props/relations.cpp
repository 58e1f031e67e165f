#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/case/edit.h"
#include "props/trial.h"

namespace quantfuzz::props {
namespace {

using Order = std::vector<std::int64_t>;

CaseSpec untrapped_spec(const Trial& trial, int rank = 0) {
  CaseSpec spec = trial.arbitrary_spec(rank);
  spec.signature.attrs.device_asserts = false;
  return spec;
}

void require_same(const std::vector<Outputs>& a, const std::vector<Outputs>& b, const Case& input) {
  for (std::size_t variant = 0; variant < a.size(); ++variant) {
    for (const TensorSpec& output : input.op->outputs) {
      const auto& first = a[variant][output];
      for (std::int64_t i = 0; first && i < first->count(); ++i) {
        require(same_value(first->dtype(), first->bits(i), b[variant][output]->bits(i)), "the results differ",
                i, input);
      }
    }
  }
}

// Row i of the result is row order[i] of the tensor.
Tensor rows_in_order(const Tensor& tensor, const Order& order) {
  Shape shape = tensor.shape();
  const std::int64_t width = element_count({shape.begin() + 1, shape.end()});
  shape[0] = static_cast<std::int64_t>(order.size());
  Bits bits;
  for (const std::int64_t row : order) {
    for (std::int64_t i = 0; i < width; ++i) bits.push_back(tensor.bits(row * width + i));
  }
  return Tensor::from_bits(tensor.dtype(), shape, bits);
}

void independent_of_cores_and_tiles(Trial& trial) {
  Case input = trial.build(untrapped_spec(trial));
  input.cores = 1;
  input.tile_columns = 0;
  const auto plain = trial.run(input);
  input.cores = static_cast<std::int32_t>(arbitrary_size(2, 64));
  input.tile_columns = arbitrary_size(0, 130);
  require_same(plain, trial.run(input), input);
}

void splitting_a_group_changes_nothing(Trial& trial) {
  CaseSpec spec = untrapped_spec(trial);
  const Case whole = trial.build(spec);
  auto& ends = spec.group_ends;
  const auto group = static_cast<std::int64_t>(arbitrary_index(ends.size()));
  Order order(ends.size());
  std::iota(order.begin(), order.end(), 0);
  order.insert(order.begin() + group, group);
  ends.insert(ends.begin() + group, arbitrary_size(group == 0 ? 0 : ends[group - 1], ends[group]));

  Case split = whole;
  split.given(TensorKind::scale) = rows_in_order(*whole.given(TensorKind::scale), order);
  split.given(TensorKind::index) =
      Tensor::from_bits(whole.given(TensorKind::index)->dtype(), {static_cast<std::int64_t>(ends.size())},
                        Bits(ends.begin(), ends.end()));
  require_same(trial.run(whole), trial.run(split), split);
}

void monotonic_in_x(Trial& trial) {
  CaseSpec spec = untrapped_spec(trial);
  // Hybrid rounding is not monotonic, and a plain cast takes Inf to 0.
  if (spec.signature.attrs.round_mode == RoundMode::hybrid)
    spec.signature.attrs.round_mode = RoundMode::round;
  spec.signature.attrs.saturate = trial.space().op().has_attribute("saturate");
  Case input = trial.build(spec);
  RC_PRE(input.x().count() > 0);
  const auto finite = [](DType dtype, std::uint64_t bits) {
    return from_ordinal(dtype, ordinal(dtype, bits));
  };
  if (auto& scale = input.given(TensorKind::scale)) {
    const std::int64_t size = std::abs(ordinal(scale->dtype(), scale->bits(0)));
    scale = scale->with_repeated_bits(Bits{from_ordinal(scale->dtype(), std::max<std::int64_t>(size, 1))});
  }
  if (auto& offset = input.given(TensorKind::offset))
    offset = offset->with_repeated_bits(Bits{finite(offset->dtype(), offset->bits(0))});
  const DType dtype = input.x().dtype();
  const std::int64_t width = input.x().shape().back();
  Bits x(input.x().count());
  for (std::int64_t i = 0; i < input.x().count(); ++i) x[i] = finite(dtype, input.x().bits(i));
  for (auto row = x.begin(); row != x.end(); row += width) {
    std::sort(row, row + width,
              [&](std::uint64_t a, std::uint64_t b) { return ordinal(dtype, a) < ordinal(dtype, b); });
  }
  input.inputs.x() = input.x().with_repeated_bits(x);

  for (const Outputs& outputs : trial.run(input)) {
    const Tensor& y = outputs.y();
    for (std::int64_t i = 1; i < y.count(); ++i)
      require(i % width == 0 || value_at(y, i - 1) <= value_at(y, i), "y falls", i, input);
  }
}

void per_tensor_equals_per_channel(Trial& trial) {
  CaseSpec spec = untrapped_spec(trial);
  spec.granularity = Granularity::tensor;
  const Case per_tensor = trial.build(spec);
  Case per_channel = per_tensor;
  const std::int64_t channels =
      per_tensor.x().shape()[normalized_axis(per_tensor.attrs.axis, per_tensor.x().rank())];
  for (const TensorKind kind : {TensorKind::scale, TensorKind::offset}) {
    if (auto& tensor = per_channel.given(kind)) tensor = reshaped(*tensor, {channels});
  }
  require_same(trial.run(per_tensor), trial.run(per_channel), per_channel);
}

void permuting_rows_permutes_the_result(Trial& trial) {
  const Case input = trial.build(untrapped_spec(trial, 2));
  RC_PRE(input.x().count() > 0);
  const Tiling tiling = tiling_of(input);
  const bool along_rows = !tiling.dims.empty() && tiling.dims.front().axis == 0;
  const bool scale_per_row = along_rows && tiling.dims.front().extent == 1;
  Order order(input.x().shape()[0]);
  std::iota(order.begin(), order.end(), 0);
  Trial::arbitrary_random().shuffle(order);
  if (along_rows && !scale_per_row) {
    // Rows that share their scales can trade places only with each other.
    const TileIndexer indexer(input, tiling);
    const auto group = [&](std::int64_t row) { return indexer.tile_of(row * input.x().shape()[1]); };
    std::ranges::stable_sort(order, [&](std::int64_t a, std::int64_t b) { return group(a) < group(b); });
  }

  Case permuted = input;
  for (const TensorKind kind : {TensorKind::data, TensorKind::scale, TensorKind::offset}) {
    if (auto& tensor = permuted.given(kind); tensor && (kind == TensorKind::data || scale_per_row))
      tensor = rows_in_order(*tensor, order);
  }
  std::vector<Outputs> expected = trial.run(input);
  for (Outputs& outputs : expected) {
    for (auto& tensor : outputs.slots) {
      if (tensor) tensor = rows_in_order(*tensor, order);
    }
  }
  require_same(expected, trial.run(permuted), permuted);
}

void one_group_equals_ascend_quant(Trial& trial) {
  CaseSpec spec = untrapped_spec(trial);
  spec.group_ends = {spec.shape[0]};
  for (const TensorKind kind : {TensorKind::scale, TensorKind::offset}) {
    if (spec.signature.has(kind)) spec.signature.dtype(kind) = spec.signature.x_dtype();
  }
  const Case grouped = trial.build(spec);
  Case per_channel = grouped;
  per_channel.op = find_operator("ascend_quant");
  per_channel.given(TensorKind::index).reset();
  for (const TensorKind kind : {TensorKind::scale, TensorKind::offset}) {
    if (auto& tensor = per_channel.given(kind)) tensor = reshaped(*tensor, {grouped.x().shape()[1]});
  }
  require_same(trial.run(grouped), trial.run_port(per_channel), grouped);
}

// With u = 2^-24 and r = |x/s|: the quotient is off by at most u*r, plus 2^-126 if it is flushed; adding the
// offset by u*(r*(1+u) + |o|); and the cast by half a step. Call their sum e: it bounds |q - o - x/s|.
// antiquant rounds q - o and then its product with s, each by a factor within 1 +- u, or by 2^-150 if that is
// subnormal.
double round_trip_bound(double x, double scale, double offset, double half_step) {
  constexpr double kUnit = 0x1p-24;
  const double ratio = std::fabs(x / scale);
  const double error =
      half_step + kUnit * ratio + 0x1p-126 + kUnit * (ratio * (1 + kUnit) + std::fabs(offset));
  return scale * (error + (ratio + error) * (2 * kUnit + kUnit * kUnit)) + 0x1p-150;
}

void antiquant_undoes_it(Trial& trial) {
  const Operator& antiquant = *find_operator("antiquant");
  const auto& codes = antiquant.given(TensorKind::data)->dtypes;
  CaseSpec spec = untrapped_spec(trial, 2);
  spec.signature.attrs = {.y_dtype = codes[arbitrary_index(codes.size())]};
  spec.signature.dtype(TensorKind::scale) = spec.signature.dtype(TensorKind::offset) = DType::float32;
  spec.style = {Aim::boundary, ScaleStyle::fine,
                arbitrary_index(2) == 0 ? OffsetStyle::positive : OffsetStyle::fraction};
  const Case forward = trial.build(spec);
  const Tensor& offsets = *forward.given(TensorKind::offset);
  Bits negated = offsets.pattern();
  for (std::uint64_t& bits : negated) bits ^= 0x80000000;

  const std::vector<Outputs> quantized = trial.run(forward);
  require_same(quantized, std::vector(quantized.size(), quantized.front()), forward);
  const Tensor& q = quantized.front().y();
  Case backward;
  backward.op = &antiquant;
  backward.attrs = {.y_dtype = DType::float32, .axis = forward.attrs.axis};
  backward.inputs = {{q, forward.given(TensorKind::scale), offsets.with_repeated_bits(negated)}};

  const TileIndexer indexer(forward, tiling_of(forward));
  for (const Outputs& restored : trial.run_port(backward)) {
    for (std::int64_t i = 0; i < q.count(); ++i) {
      const double x = value_at(forward.x(), i);
      const double scale = value_at(*forward.given(TensorKind::scale), indexer.tile_of(i));
      const double offset = value_at(offsets, indexer.tile_of(i));
      if (x / scale + offset < lowest_value(q.dtype()) || x / scale + offset > highest_value(q.dtype()))
        continue;
      const double half_step =
          midpoint_above(q.dtype(), std::abs(ordinal(q.dtype(), q.bits(i)))) - std::fabs(value_at(q, i));
      require(std::fabs(value_at(restored.y(), i) - x) <= round_trip_bound(x, scale, offset, half_step),
              "the round trip is too far off", i, forward);
    }
  }
}

}  // namespace

std::span<const Property> relation_properties() {
  constexpr auto kWithoutBlocks = [](const Subject& each) { return each.op->version == 1; };
  static constexpr Property kProperties[] = {
      {"independent_of_cores_and_tiles", [](const Subject&) { return true; }, independent_of_cores_and_tiles},
      {"splitting_a_group_changes_nothing",
       [](const Subject& each) { return each.op->has_granularity(Granularity::ragged); },
       splitting_a_group_changes_nothing},
      {"monotonic_in_x", kWithoutBlocks, monotonic_in_x},
      {"per_tensor_equals_per_channel",
       [](const Subject& each) { return Space(each).has(Granularity::channel); },
       per_tensor_equals_per_channel},
      {"permuting_rows_permutes_the_result", kWithoutBlocks, permuting_rows_permutes_the_result},
      {"one_group_equals_ascend_quant", [](const Subject& each) { return each.op->name == "group_quant"; },
       one_group_equals_ascend_quant},
      {"antiquant_undoes_it", [](const Subject& each) { return each.op->name == "quantize"; },
       antiquant_undoes_it},
  };
  return kProperties;
}

}  // namespace quantfuzz::props
