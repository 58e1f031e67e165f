#include "harness/sweep/narrow_inputs.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "harness/case/edit.h"

namespace quantfuzz::harness {
namespace {

struct Setting {
  double scale;
  double offset;
};

// The scales and offsets to try. Each is rounded to its tensor's dtype.
constexpr Setting kSettings[] = {
    // Exact arithmetic, so that every tie is hit.
    {1, 0},
    {1, 1},
    {0.5, -0.5},
    {2, 128},
    {0x1p-7, -3},
    // Quotients and products that round.
    {3, 0.25},
    {0.1, -7},
    {1.0 / 127, 5},
    {1.3474337, 0.1},
    {0.04119873, 1.677},
    {255, -128},
    {-0.75, 17},
    // The ends of float16 and of float32.
    {0x1.8p-23, 65504},
    {60000, -0.0},
    {0x1.4p-127, 2},
    {0x1.cp126, -1},
    // Degenerate scales.
    {0, 1},
    {std::numeric_limits<double>::infinity(), -2}};

// The number of consecutive codes in each row of x. A NaN spoils its row's computed scale, and with 128 no
// row of float16 or bfloat16 codes has both NaNs and finite values.
constexpr std::int64_t kRowLength = 128;

Tensor every_code(DType dtype) {
  constexpr std::int64_t kColumns = 256;  // A whole block of the widest vectors.
  Bits codes(bit_mask(dtype) + 1);
  std::iota(codes.begin(), codes.end(), 0);
  // An odd period puts each int4 in both nibbles.
  if (is_packed(dtype)) codes.push_back(0);
  return Tensor::from_bits(dtype, {std::max<std::int64_t>(std::ssize(codes) / kColumns, 2), kColumns}, codes);
}

// Each row of `width` has `length` codes and then `largest`, which sets the scale unless the row has larger
// values.
Tensor every_code_beside(DType dtype, double largest, std::int64_t length, std::int64_t width) {
  Bits codes;
  for (std::uint64_t code = 0; code <= bit_mask(dtype); ++code) {
    codes.push_back(code);
    if ((code + 1) % length == 0) codes.insert(codes.end(), width - length, encode_nearest(largest, dtype));
  }
  return Tensor::from_bits(dtype, {std::ssize(codes) / width, width}, codes);
}

// The x of a call that computes its scale. With a block, a `largest` of 0 makes each code a tile's maximum.
Tensor x_for_computed_scale(const Signature& signature, double largest) {
  if (!signature.attrs.block)
    return every_code_beside(signature.x_dtype(), largest, kRowLength, kRowLength + 2);
  return every_code_beside(signature.x_dtype(), largest, largest == 0 ? 1 : kGgmlTile / 2, kGgmlTile);
}

bool share_arithmetic(const Signature& a, const Signature& b) {
  return a.x_dtype() == b.x_dtype() && a.attrs == b.attrs &&
         a.has(TensorKind::offset) == b.has(TensorKind::offset);
}

}  // namespace

Case NarrowInputsCase::build() const {
  const DType x_dtype = signature.x_dtype();
  const Tensor x = signature.has(TensorKind::scale)
                       ? every_code(x_dtype)
                       : x_for_computed_scale(signature, scale * highest_value(signature.attrs.y_dtype));

  Case input = blank_case(signature, x.shape(), granularity);
  input.inputs.x() = x;
  set_parameters(input);
  return input;
}

void NarrowInputsCase::set_parameters(Case& input) const {
  for (const auto& [kind, value] : {std::pair{TensorKind::scale, scale},
                                    {TensorKind::offset, offset},
                                    {TensorKind::index, static_cast<double>(row_count(input.x().shape()))}}) {
    if (auto& tensor = input.given(kind)) tensor = filled(*tensor, value);
  }
  // Any other factor changes no value.
  for (const TensorSpec& spec : input.op->inputs) {
    if (auto& tensor = input.inputs[spec];
        tensor && spec.kind == TensorKind::scale && &spec != input.op->given(spec.kind))
      tensor = filled(*tensor, 1);
    if (auto& tensor = input.inputs[spec]; tensor && spec.kind == TensorKind::data && spec.number != 0)
      tensor = filled(*tensor, spec.lies_in_x ? 1 : 0);
  }
}

std::vector<NarrowInputsCase> narrow_inputs_cases(const Subject& subject) {
  const Space space(subject);
  const bool has_block = space.has(Granularity::tile);
  const std::vector<Granularity> granularities =
      has_block ? std::vector{Granularity::tile} : space.granularities();
  std::vector<std::vector<Signature>> families;
  for (Signature signature : space.signatures()) {
    if (has_block) signature.attrs.block = Block(Shape{1, kGgmlTile});
    const int bits = info(signature.x_dtype()).bits;
    if (bits > 16) continue;
    const auto family = std::ranges::find_if(
        families, [&](const auto& each) { return bits == 16 && share_arithmetic(each.front(), signature); });
    (family == families.end() ? families.emplace_back() : *family).push_back(signature);
  }
  const std::optional<std::int64_t> zero_point = subject.supports.zero_point();
  std::vector<NarrowInputsCase> cases;
  for (std::size_t f = 0; f < families.size(); ++f) {
    const std::vector<Signature>& family = families[f];
    for (std::size_t i = 0; i < std::max(family.size(), std::size(kSettings)); ++i) {
      const Setting& setting = kSettings[i % std::size(kSettings)];
      cases.push_back({family[(i + f) % family.size()], granularities[(i + f / 2) % granularities.size()],
                       setting.scale, zero_point ? static_cast<double>(*zero_point) : setting.offset});
    }
  }
  return cases;
}

}  // namespace quantfuzz::harness
