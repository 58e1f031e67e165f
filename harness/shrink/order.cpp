#include "harness/shrink/order.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace quantfuzz::harness {
namespace {

// Everything but the values, as numbers that compare lexicographically.
std::vector<std::int64_t> structure_of(const Case& input) {
  const auto place = [](const TensorSpec& spec, DType dtype) {
    return std::ranges::find(spec.dtypes, dtype) - spec.dtypes.begin();
  };
  std::vector<std::int64_t> key = {std::ssize(input.earlier), input.x().count(), input.x().rank()};
  key.insert(key.end(), input.x().shape().begin(), input.x().shape().end());
  key.insert(key.end(), {input.cores, input.tile_columns, input.placement.at_start});
  key.insert(key.end(), input.placement.gaps.begin(), input.placement.gaps.end());
  for (const View view : input.placement.views) key.insert(key.end(), {view.transposed, view.row_gap});
  for (const TensorSpec& spec : input.op->inputs)
    key.push_back(input.inputs[spec] ? place(spec, input.inputs[spec]->dtype()) : -1);
  key.push_back(place(input.op->y(), input.attrs.y_dtype));
  for (const Attribute& attribute : attributes())
    key.insert(key.end(), {!attribute.is_default(input.attrs), attribute.get(input.attrs)});
  std::ranges::copy(input.attrs.block.extents(), std::back_inserter(key));
  for (const auto& tensor : input.inputs.slots) {
    if (!tensor) continue;
    key.insert(key.end(), {tensor->count(), tensor->rank(), static_cast<std::int64_t>(tensor->dtype())});
    key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
  }
  return key;
}

// The tensor with the shorter period is simpler. After that, the first element that differs decides.
std::strong_ordering compare_values(const Tensor& a, const Tensor& b, TensorKind kind) {
  if (a.period() != b.period()) return a.period() <=> b.period();
  const auto rank = [&](std::uint64_t bits) {
    return std::pair(simpler_codes(a.dtype(), bits, kind).size(), bits);
  };
  for (std::int64_t i = 0; i < a.period(); ++i) {
    if (a.bits(i) != b.bits(i)) return rank(a.bits(i)) <=> rank(b.bits(i));
  }
  return std::strong_ordering::equal;
}

std::strong_ordering compare_cases(const Case& a, const Case& b) {
  std::strong_ordering order = structure_of(a) <=> structure_of(b);
  for (const TensorSpec& spec : std::views::reverse(a.op->inputs)) {
    if (std::is_eq(order) && a.inputs[spec])
      order = compare_values(*a.inputs[spec], *b.inputs[spec], spec.kind);
  }
  for (std::size_t i = 0; std::is_eq(order) && i < a.earlier.size(); ++i)
    order = compare_cases(a.earlier[i], b.earlier[i]);
  return order;
}

}  // namespace

bool is_simpler(const Case& a, const Case& b) { return std::is_lt(compare_cases(a, b)); }

std::vector<std::int64_t> identity_of(const Case& input) {
  std::vector<std::int64_t> key = structure_of(input);
  for (const auto& tensor : input.inputs.slots) {
    if (!tensor) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(tensor->stored_bytes().data()),
                                 tensor->stored_bytes().size());
    key.insert(key.end(),
               {tensor->period(), static_cast<std::int64_t>(std::hash<std::string_view>()(bytes))});
  }
  for (const Case& earlier : input.earlier) std::ranges::copy(identity_of(earlier), std::back_inserter(key));
  return key;
}

Bits simpler_codes(DType dtype, std::uint64_t bits, TensorKind kind) {
  std::vector<double> values =
      kind == TensorKind::scale ? std::vector<double>{1, 2, 0.5} : std::vector<double>{0, 1, -1, 2};
  const double value = decode(dtype, bits);
  if (std::isnan(value)) values.push_back(value);
  if (std::isfinite(value) && value != 0) {
    for (const double small : {0.5, 1.5, 0.75, 3.0}) values.push_back(std::copysign(small, value));
    for (const int kept_bits : {1, 2, 4, 8, 12}) {
      const int shift = kept_bits - 1 - std::ilogb(value);
      values.push_back(std::ldexp(std::round(std::ldexp(value, shift)), -shift));
    }
  }
  Bits codes;
  for (const double each : values) {
    const std::uint64_t code = encode_nearest(each, dtype);
    if (code == bits) break;
    if (!contains(codes, code)) codes.push_back(code);
  }
  return codes;
}

}  // namespace quantfuzz::harness
