#include "harness/dump/cut.h"

#include <cmath>

#include "harness/judge/compare.h"

namespace quantfuzz::harness {
namespace {

// The elements of a row on which its scale depends: the largest number, and a NaN.
std::vector<std::int64_t> deciding_elements(const Tensor& x, std::int64_t row) {
  const std::int64_t length = x.shape().back();
  std::int64_t largest = row * length;
  std::optional<std::int64_t> nan;
  double amax = -1;
  for (std::int64_t i = row * length; i < (row + 1) * length; ++i) {
    const double magnitude = std::fabs(decode(x.dtype(), x.bits(i)));
    if (std::isnan(magnitude)) nan = nan.value_or(i);
    if (magnitude > amax) {
      amax = magnitude;
      largest = i;
    }
  }
  return nan ? std::vector{largest, *nan} : std::vector{largest};
}

Tensor one_value(const Tensor& tensor, std::int64_t index, Shape shape) {
  return Tensor::from_bits(tensor.dtype(), std::move(shape), Bits{tensor.bits(index)});
}

}  // namespace

std::optional<CaseFile> cut_down(const Case& input, const Outputs& outputs, const Recipe& recipe,
                                 const Mismatch& mismatch) {
  const Tiling tiling = tiling_of(input);
  const Evaluator evaluator(input, recipe, mismatch.output);
  const std::int64_t scale_index = evaluator.scale_index(mismatch.index);

  std::vector<std::int64_t> kept;
  if (tiling.granularity == Granularity::token) kept = deciding_elements(input.x(), scale_index);
  if (mismatch.output == Output::y && (kept.empty() || kept.front() != mismatch.index))
    kept.insert(kept.begin(), mismatch.index);
  const bool in_pairs = is_packed(input.x().dtype()) || is_packed(input.attrs.y_dtype);
  if (in_pairs && kept.size() % 2 == 1) kept.push_back(kept.back());

  Shape shape(input.x().rank(), 1);
  shape.back() = static_cast<std::int64_t>(kept.size());
  const auto gathered = [&](const Tensor& tensor) {
    Bits bits(kept.size());
    for (std::int64_t i = 0; i < shape.back(); ++i)
      bits[evaluator.stored_index(tensor.dtype(), i)] =
          tensor.bits(evaluator.stored_index(tensor.dtype(), kept[i]));
    return Tensor::from_bits(tensor.dtype(), shape, bits);
  };

  Case cut;
  cut.op = input.op;
  cut.attrs = input.attrs;
  cut.attrs.device_asserts = false;  // They would refuse so narrow a tensor.
  cut.inputs[Input::x] = gathered(input.x());
  const Shape scales = tiling.scale_shape(shape, 1);
  if (const auto& scale = input.inputs[Input::scale])
    cut.inputs[Input::scale] = one_value(*scale, scale_index, scales);
  if (const auto& offset = input.inputs[Input::offset])
    cut.inputs[Input::offset] =
        tiling.offset_follows_scale() ? one_value(*offset, scale_index, scales) : offset->owned();
  if (const auto& ends = input.inputs[Input::group_index])
    cut.inputs[Input::group_index] = Tensor::from_bits(ends->dtype(), {1}, Bits{1});
  if (validate(cut)) return std::nullopt;

  Outcome outcome;
  outcome.outputs[Output::y] = gathered(*outputs[Output::y]);
  if (const auto& scale = outputs[Output::scale])
    outcome.outputs[Output::scale] = one_value(*scale, scale_index, scales);
  if (judge_outcome(cut, recipe, outcome, "", {Tier::exact}).find(mismatch.kind) == nullptr)
    return std::nullopt;
  CaseFile file = with_expectation(cut, recipe, "");
  file.outputs = std::move(outcome);
  return file;
}

}  // namespace quantfuzz::harness
