#include "harness/generate/fused_values.h"

#include <algorithm>
#include <cmath>

namespace quantfuzz::harness {
namespace {

// Replaces each stored value of x with the two that `split` gives for it: one for x, and one for `other`.
template <class Split>
void split_values(Call& call, const TensorSpec& other, const ValuePicker& picker, const Split& split) {
  Bits first = call.x().pattern();
  Bits second(first.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    const auto [a, b] = split(value_of(call.x().dtype(), first[i]));
    first[i] = picker.fit_x(a);
    second[i] = picker.fit_x(b);
  }
  call.inputs.x() = call.x().with_repeated_bits(first);
  call.inputs[other] = call.x().with_repeated_bits(second);
}

// A row's size does not survive its normalization, so some rows get one at which epsilon matters.
void move_rows_near_epsilon(Call& call, const ValuePicker& picker, Random& random) {
  const std::int64_t width = call.x().shape().back();
  Bits bits = call.x().pattern();
  for (std::int64_t first = 0; first < std::ssize(bits); first += width) {
    if (!random.one_in(3)) continue;
    const std::span row = std::span(bits).subspan(first, std::min(width, std::ssize(bits) - first));
    double peak = 0;
    for (const std::uint64_t each : row) peak = std::max(peak, std::fabs(value_of(call.x().dtype(), each)));
    const double factor = std::sqrt(call.attrs.epsilon) / peak;
    if (!std::isnormal(factor)) continue;
    const int shift = std::ilogb(factor) + static_cast<int>(random.between(-2, 4));
    for (std::uint64_t& each : row) each = picker.fit_x(std::ldexp(value_of(call.x().dtype(), each), shift));
  }
  call.inputs.x() = call.x().with_repeated_bits(bits);
}

void aim_normalization(Call& call, const ValueDomain& domain, const ValuePicker& picker, Random& random) {
  move_rows_near_epsilon(call, picker, random);
  for (const TensorSpec& spec : std::span(call.op->inputs).subspan(1)) {
    auto& tensor = call.inputs[spec];
    if (tensor && spec.kind == TensorKind::data) {
      // A share far above 1 makes the two cancel.
      split_values(call, spec, picker, [&](double sum) {
        const double share =
            random.pick({0.0, 1.0, random.unit(), random.unit(), -random.unit(), 9 * random.unit()});
        const double part =
            std::isfinite(sum) ? value_of(call.x().dtype(), picker.fit_x(sum * share)) : share;
        return std::pair(sum - part, part);
      });
    } else if (tensor && domain.data != DataRange::ordinary && random.one_in(2)) {
      // Trained weights have both signs.
      Bits bits = tensor->pattern();
      for (std::uint64_t& each : bits)
        each = bits_of(random.sign() * value_of(tensor->dtype(), each), tensor->dtype());
      tensor = tensor->with_repeated_bits(bits);
    }
  }
}

void aim_gate(Call& call, const Style& style, const ValueDomain& domain, const ValuePicker& picker,
              Random& random) {
  // SiLU of 32 is exactly 32, so every product is known, and ties are exact.
  constexpr double kExactGate = 32;
  const bool exact = style.aim != Aim::ordinary && random.one_in(3);
  const bool extreme = style.aim > Aim::boundary && domain.data != DataRange::ordinary;
  split_values(call, *call.op->second_half(), picker, [&](double product) {
    // Where exp overflows or vanishes in float16 or float32, and where kernels clamp its argument.
    if (!exact && extreme && random.one_in(8)) {
      const double gate = random.pick({0.0, 1e-4, 11.5, 17.0, 21.0, 60.0, 88.5, 89.0, 105.0, 1e4});
      return std::pair(random.sign() * gate, product);
    }
    const double size = 0.05 + random.unit() * random.pick({1, 4, 12});
    const double gate =
        exact ? kExactGate : value_of(call.x().dtype(), picker.fit_x(random.one_in(3) ? -size / 2 : size));
    const double up = product / (gate / (1 + std::exp(-gate)));
    return std::pair(gate, std::fabs(up) <= highest_value(call.x().dtype()) ? up : product);
  });
}

}  // namespace

void aim_producer(Call& call, const Style& style, const ValueDomain& domain, const ValuePicker& picker,
                  Random& random) {
  if (reduces(call, Reduce::kMeanSquare)) aim_normalization(call, domain, picker, random);
  if (call.op->second_half() != nullptr) aim_gate(call, style, domain, picker, random);
}

}  // namespace quantfuzz::harness
