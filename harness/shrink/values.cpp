#include <algorithm>
#include <ranges>

#include "harness/case/edit.h"
#include "harness/shrink/order.h"
#include "harness/shrink/search.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxSingleElements = 40;

bool try_pattern(Search& search, const TensorSpec& spec, const Bits& pattern) {
  const DType dtype = search.focus().inputs[spec]->dtype();
  return search.attempt([&](Case& input) {
    auto& tensor = input.inputs[spec];
    if (!tensor || tensor->dtype() != dtype) return false;
    tensor = tensor->with_repeated_bits(pattern);
    return true;
  });
}

// Folds the scale and the offset into x, so that the finding shows directly the value that is cast wrongly.
void fold_parameters(Search& search) {
  const Mismatch* wrong = search.wrong_element();
  if (wrong == nullptr || !search.focus().given(TensorKind::scale) || inverse_of(search.focus()).offset_first)
    return;
  const Operands operands = wrong->operands;
  const Formula formula = formula_of(search.focus(), Recipe{}, search.focus().op->y());
  for (const bool with_offset : {true, false}) {
    Operands used = operands;
    if (!with_offset) used[kOffset] = 0;
    const double value = evaluate_exactly(formula, used).value;
    const bool kept = search.attempt([&](Case& input) {
      if (operands[kScale] == 1 && !(with_offset && input.given(TensorKind::offset))) return false;
      input.inputs.x() = filled(input.x(), value);
      input.given(TensorKind::scale) = filled(*input.given(TensorKind::scale), 1);
      if (with_offset) input.given(TensorKind::offset).reset();
      return true;
    });
    if (kept) return;
  }
}

// Tries to replace the tensor's values with a short repeating sequence.
void shorten_period(Search& search, const TensorSpec& spec) {
  const Tensor tensor = *search.focus().inputs[spec];
  if (tensor.period() <= 1) return;
  std::vector<Bits> patterns = {{encode_nearest(spec.kind == TensorKind::scale ? 1 : 0, tensor.dtype())},
                                {encode_nearest(1, tensor.dtype())}};
  if (const Mismatch* wrong = search.wrong_element();
      wrong != nullptr && tensor.period() > 4 && &spec == search.focus().op->given(spec.kind)) {
    patterns.push_back({encode_nearest(wrong->operands[register_for(spec.kind)], tensor.dtype())});
  }
  for (const int period : {2, 3, 7}) {
    if (tensor.period() <= std::max(period, 4)) break;
    Bits& counting = patterns.emplace_back();
    for (int i = 1; i <= period; ++i) counting.push_back(encode_nearest(i, tensor.dtype()));
  }
  for (const int period : {3, 7, 31}) {
    if (tensor.period() <= kMaxSingleElements) break;
    Bits& first_few = patterns.emplace_back();
    for (int i = 0; i < period; ++i) first_few.push_back(tensor.bits(i));
  }
  // With listed shapes no row can be removed, so repeat the wrong one.
  if (const Shape& shape = search.focus().x().shape(); !search.shapes().empty() && tensor.shape() == shape) {
    Bits& row = patterns.emplace_back(shape.back());
    const std::int64_t first = search.wrong_place() / shape.back() * shape.back();
    for (std::int64_t i = 0; i < shape.back(); ++i) row[i] = tensor.bits(first + i);
  }
  for (const Bits& pattern : patterns) {
    if (try_pattern(search, spec, pattern)) return;
  }
}

// Tries to set halves, quarters and so on of the values to 0 (1 in a scale), leaving only those that matter.
void blank_ranges(Search& search, const TensorSpec& spec) {
  const std::int64_t period = search.focus().inputs[spec]->period();
  const std::uint64_t plain =
      encode_nearest(spec.kind == TensorKind::scale ? 1 : 0, search.focus().inputs[spec]->dtype());
  int misses = 0;
  for (std::int64_t size = (period + 1) / 2; size > 1 && misses < 32; size = (size + 1) / 2) {
    for (std::int64_t begin = 0; begin < period && misses < 32; begin += size) {
      Bits pattern = search.focus().inputs[spec]->pattern();
      const std::span range = std::span(pattern).subspan(begin, std::min(size, period - begin));
      if (std::ranges::all_of(range, [&](std::uint64_t bits) { return bits == plain; })) continue;
      std::ranges::fill(range, plain);
      misses += try_pattern(search, spec, pattern) ? 0 : 1;
    }
  }
}

void simplify_elements(Search& search, const TensorSpec& spec) {
  const DType dtype = search.focus().inputs[spec]->dtype();
  std::int64_t budget = kMaxSingleElements;
  for (std::int64_t i = 0; i < search.focus().inputs[spec]->period() && budget > 0; ++i) {
    const Bits candidates = simpler_codes(dtype, search.focus().inputs[spec]->bits(i), spec.kind);
    budget -= candidates.empty() ? 0 : 1;
    for (const std::uint64_t candidate : candidates) {
      Bits pattern = search.focus().inputs[spec]->pattern();
      pattern[i] = candidate;
      if (try_pattern(search, spec, pattern)) break;
    }
  }
}

}  // namespace

void shrink_values(Search& search) {
  constexpr std::int64_t kMaxEditedPattern = 1 << 18;
  fold_parameters(search);
  // x comes last, since the values that it needs to fail depend on the other inputs.
  for (const TensorSpec& spec : std::views::reverse(search.focus().op->inputs)) {
    if (!search.focus().inputs[spec]) continue;
    if (spec.kind != TensorKind::index) shorten_period(search, spec);
    const std::int64_t period = search.focus().inputs[spec]->period();
    if (period > kMaxEditedPattern) continue;
    if (spec.kind != TensorKind::index && period > 8) blank_ranges(search, spec);
    simplify_elements(search, spec);
  }
}

}  // namespace quantfuzz::harness
