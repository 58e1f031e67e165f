#include "harness/dump/right_bits.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

constexpr std::size_t kMaxChoices = 512;

using Ranges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

// The codes that are right for element `i` of the evaluator's last strip.
Ranges right_codes(const Evaluator& evaluator, int i, std::uint32_t expected) {
  const DType dtype = evaluator.reference().formula.cast.dtype;
  const auto* type = std::get_if<MiniFloat>(&info(dtype).encoding);
  if (type != nullptr && type->specials != MiniFloat::Specials::nan_for_negative_zero &&
      std::isnan(decode(dtype, expected))) {
    const std::uint32_t least = type->largest + (type->specials == MiniFloat::Specials::ieee ? 2 : 1);
    return {{least, type->sign - 1}, {type->sign + least, 2 * type->sign - 1}};
  }
  Ranges ranges = {{expected, expected}};
  const Reference& reference = evaluator.reference();
  const Operands operands = evaluator.strip().operands(i);
  std::vector<std::uint32_t> candidates;
  candidates.reserve(reference.alternatives.size());
  for (const Formula& each : reference.alternatives)
    candidates.push_back(evaluate_exactly(each, operands).code);
  if (type != nullptr && reference.formula.either_zero) candidates.push_back(expected ^ type->sign);
  for (int step = -4; step <= 4 && reference.quotient_ulps > 0; ++step)
    candidates.push_back(static_cast<std::uint32_t>(from_ordinal(dtype, ordinal(dtype, expected) + step)));
  if (evaluator.has_ranges() && info(dtype).bits <= 8) {
    for (std::uint32_t code = 0; code <= bit_mask(dtype); ++code) candidates.push_back(code);
  } else if (evaluator.has_ranges()) {
    ranges.emplace_back(std::minmax(evaluator.code_range().low[i], evaluator.code_range().high[i]));
  }
  for (const std::uint32_t code : candidates) {
    if (code != expected && (evaluator.is_alternative(i, code) || reference.tolerates(operands, code)))
      ranges.emplace_back(code, code);
  }
  std::erase(ranges, std::pair(expected, expected));
  ranges.emplace_back(expected, expected);
  return ranges;
}

class BufferWriter {
 public:
  BufferWriter(const Call& call, const Storage& storage, const TensorSpec& owner, const TensorSpec& part,
               View view)
      : packing_(*storage.packing(call, part)),
        strided_(packing_.type().dtype, packing_.type().shape, view),
        bytes_(view == View{} ? storage.packing(call, owner)->bytes() : strided_.bytes()),
        has_view_(view != View{}) {}

  [[nodiscard]] std::vector<std::byte> with(const Tensor& tensor) const {
    std::vector<std::byte> buffer(bytes_);
    if (has_view_) {
      strided_.scatter(tensor, buffer.data());
    } else {
      packing_.pack(tensor, buffer.data());
    }
    return buffer;
  }

  // The bits that hold the elements whose entry in `chosen`, which repeats, has all bits set.
  [[nodiscard]] std::vector<std::byte> bits_of(const Bits& chosen) const {
    const auto& [dtype, shape] = packing_.type();
    std::vector<std::byte> bits = with(Tensor::from_bits(dtype, shape, chosen));
    std::ranges::transform(bits, with(Tensor::from_bits(dtype, shape, Bits{0})), bits.begin(),
                           std::bit_xor<>());
    return bits;
  }

  [[nodiscard]] bool leaves_bytes() const { return has_view_ || packing_.layout().leaves_padding(); }

 private:
  Packing packing_;
  Strided strided_;
  std::int64_t bytes_;
  bool has_view_;
};

void add_bits(std::vector<std::byte>& to, const std::vector<std::byte>& bits) {
  to.resize(bits.size());
  std::ranges::transform(to, bits, to.begin(), std::bit_or<>());
}

void add_part(RightBits& right, const Call& call, const Recipe& recipe, const TensorSpec& part,
              const Tensor& expected, const BufferWriter& writer) {
  const std::uint64_t all = bit_mask(expected.dtype());
  // The kernel's scale is not known here, so a code is right if it suits any scale that is.
  Evaluator evaluator(call, recipe, part, {}, Tier::fast);
  Evaluator::Answers answers;
  Bits judged(expected.count());
  for (std::int64_t begin = 0; begin < expected.count(); begin += Evaluator::kStripSize) {
    evaluator.evaluate(begin, evaluator.strip_length(begin), answers);
    for (int i = 0; i < evaluator.strip_length(begin); ++i) {
      if (answers.unspecified[i]) continue;
      const Ranges ranges = right_codes(evaluator, i, answers.codes[i]);
      const std::int64_t index = stored_index(recipe, expected.dtype(), begin + i, expected.count());
      if (ranges.size() == 1) judged[index] = all;
      if (ranges.size() == 1 || right.choices.size() >= kMaxChoices) continue;
      Bits alone(expected.count());
      alone[index] = all;
      const std::vector<std::byte> bits = writer.bits_of(alone);
      const auto byte = std::ranges::find_if(bits, [](std::byte each) { return each != std::byte{}; });
      const std::int64_t first =
          8 * (byte - bits.begin()) + std::countr_zero(std::to_integer<unsigned>(*byte));
      for (const auto& [low, high] : ranges)
        right.choices.push_back({first, info(expected.dtype()).bits, low, high});
    }
  }
  add_bits(right.expected, writer.with(expected));
  add_bits(right.judged, writer.bits_of(judged));
  right.untouched.resize(right.expected.size());
  if (writer.leaves_bytes())
    std::ranges::transform(writer.bits_of({all}), right.untouched.begin(),
                           [](std::byte owned) { return std::byte(owned == std::byte{} ? 0xFF : 0); });
}

}  // namespace

RightBits right_bits(const Call& call, const Recipe& recipe, const Storage& storage, const TensorSpec& output,
                     View view) {
  const Outputs expected = expected_outputs(call, recipe, Tier::fast);
  RightBits right;
  for (const TensorSpec& part : call.op->outputs) {
    const std::optional<Packing> packing = storage.packing(call, part);
    if (packing &&
        (part.number == output.number || (output.is_y() && lies_among_codes(packing->layout(), part))))
      add_part(right, call, recipe, part, *expected[part], BufferWriter(call, storage, output, part, view));
  }
  return right;
}

}  // namespace quantfuzz::harness
