#include <algorithm>
#include <cmath>

#include "harness/case/geometry.h"
#include "harness/shrink/search.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxSingleElements = 40;

// Values that are plainer than this one, the plainest first.
Bits plainer(DType dtype, std::uint64_t bits, Input role) {
  std::vector<double> values =
      role == Input::scale ? std::vector<double>{1, 2, 0.5} : std::vector<double>{0, 1, -1, 2};
  const double value = decode(dtype, bits);
  if (std::isnan(value)) values.push_back(value);
  if (std::isfinite(value) && value != 0) {
    for (const double small : {0.5, 1.5, 0.75, 3.0}) values.push_back(std::copysign(small, value));
    for (const int kept_bits : {1, 2, 4, 8, 12}) {
      const int shift = kept_bits - 1 - std::ilogb(value);
      values.push_back(std::ldexp(std::round(std::ldexp(value, shift)), -shift));
    }
  }
  Bits candidates;
  for (const double each : values) {
    const std::uint64_t candidate = encode_nearest(each, dtype);
    if (candidate == bits) break;
    if (std::find(candidates.begin(), candidates.end(), candidate) == candidates.end())
      candidates.push_back(candidate);
  }
  return candidates;
}

bool try_pattern(Search& search, Input role, const Bits& pattern) {
  const DType dtype = search.focus().inputs[role]->dtype();
  return search.attempt([&](Case& input) {
    auto& tensor = input.inputs[role];
    if (!tensor || tensor->dtype() != dtype) return false;
    tensor = tensor->with_pattern(pattern);
    return true;
  });
}

// Moves the scale and the offset into x: the cast sees the same value, and the reader sees it too.
void fold_parameters(Search& search) {
  const Mismatch* wrong = search.wrong_element();
  if (wrong == nullptr || !search.focus().inputs[Input::scale] || geometry_of(search.focus()).offset_first)
    return;
  const Operands operands = wrong->operands;
  const Formula formula = search.focus().op->y_formula(search.focus(), Recipe{});
  for (const bool with_offset : {true, false}) {
    const double value =
        evaluate_exactly(formula, {operands[kX], operands[kScale], with_offset ? operands[kOffset] : 0})
            .value;
    const bool kept = search.attempt([&](Case& input) {
      const auto fill = [&](Input role, double with) {
        input.inputs[role] =
            input.inputs[role]->with_pattern(Bits{encode_nearest(with, input.inputs[role]->dtype())});
      };
      if (operands[kScale] == 1 && !(with_offset && input.inputs[Input::offset])) return false;
      fill(Input::x, value);
      fill(Input::scale, 1);
      if (with_offset) input.inputs[Input::offset].reset();
      return true;
    });
    if (kept) return;
  }
}

// A short pattern for the whole tensor.
void shorten_pattern(Search& search, Input role) {
  const Tensor tensor = *search.focus().inputs[role];
  if (tensor.period() <= 1) return;
  std::vector<Bits> patterns = {{encode_nearest(role == Input::scale ? 1 : 0, tensor.dtype())},
                                {encode_nearest(1, tensor.dtype())}};
  if (const Mismatch* wrong = search.wrong_element(); wrong != nullptr && tensor.period() > 4) {
    patterns.push_back({encode_nearest(wrong->operands[slot_of(role)], tensor.dtype())});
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
  for (const Bits& pattern : patterns) {
    if (try_pattern(search, role, pattern)) return;
  }
}

// Halves, quarters and so on of a long pattern become plain, until only the elements that matter stand out.
void blank_ranges(Search& search, Input role) {
  const std::int64_t period = search.focus().inputs[role]->period();
  const std::uint64_t plain =
      encode_nearest(role == Input::scale ? 1 : 0, search.focus().inputs[role]->dtype());
  int misses = 0;
  for (std::int64_t size = (period + 1) / 2; size > 1 && misses < 32 && !search.out_of_time();
       size = (size + 1) / 2) {
    for (std::int64_t begin = 0; begin < period && misses < 32; begin += size) {
      Bits pattern = search.focus().inputs[role]->pattern();
      const std::span range = std::span(pattern).subspan(begin, std::min(size, period - begin));
      if (std::all_of(range.begin(), range.end(), [&](std::uint64_t bits) { return bits == plain; }))
        continue;
      std::fill(range.begin(), range.end(), plain);
      misses += try_pattern(search, role, pattern) ? 0 : 1;
    }
  }
}

void simplify_elements(Search& search, Input role) {
  const DType dtype = search.focus().inputs[role]->dtype();
  std::int64_t budget = kMaxSingleElements;
  for (std::int64_t i = 0; i < search.focus().inputs[role]->period() && budget > 0; ++i) {
    const Bits candidates = plainer(dtype, search.focus().inputs[role]->bits(i), role);
    budget -= candidates.empty() ? 0 : 1;
    for (const std::uint64_t candidate : candidates) {
      Bits pattern = search.focus().inputs[role]->pattern();
      pattern[i] = candidate;
      if (try_pattern(search, role, pattern)) break;
    }
  }
}

}  // namespace

void shrink_values(Search& search) {
  constexpr std::int64_t kMaxEditedPattern = 1 << 18;
  fold_parameters(search);
  for (const Input role : {Input::offset, Input::scale, Input::x, Input::group_index}) {
    if (!search.focus().inputs[role]) continue;
    if (role != Input::group_index) shorten_pattern(search, role);
    const std::int64_t period = search.focus().inputs[role]->period();
    if (period > kMaxEditedPattern) continue;
    if (role != Input::group_index && period > 8) blank_ranges(search, role);
    simplify_elements(search, role);
  }
}

}  // namespace quantfuzz::harness
