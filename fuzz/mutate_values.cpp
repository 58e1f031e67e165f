// Mutations of the values in x, scale and offset.
#include <algorithm>
#include <cmath>

#include "fuzz/mutations.h"
#include "harness/case/edit.h"
#include "harness/files/fuzzer_input.h"
#include "oracle/evaluator.h"

namespace quantfuzz::fuzz {
namespace {

bool has_values(const std::optional<Tensor>& tensor) { return tensor && tensor->count() > 0; }

// Whether every element of x has a well-defined scale, which is needed to aim x/scale at a chosen value.
bool can_aim(const Case& input) {
  return input.x().count() > 0 && !(input.given(TensorKind::index) && validate(input));
}

// The tensor's stored values. A short repeating pattern is expanded first, so that an edit can change one
// element without changing all of its repeats.
Bits editable(const Tensor& tensor) {
  Bits bits = tensor.pattern();
  const auto period = static_cast<std::size_t>(tensor.period());
  if (period <= kRepeatDistance) {
    bits.resize(period == kRepeatDistance ? tensor.count() : std::min(tensor.count(), 4 * kRepeatDistance));
    for (std::size_t i = period; i < bits.size(); ++i) bits[i] = bits[i - period];
  }
  return bits;
}

// Picks an index into `bits`, often near the end of a row (the tail) or of a chunk of a long row.
std::int64_t pick_element(const Tensor& tensor, const Bits& bits, Random& random) {
  const std::int64_t any = random.below(std::ssize(bits));
  if (tensor.rank() == 0 || random.one_in(2)) return any;
  const std::int64_t width = tensor.shape().back();
  const std::int64_t end = width > 64 && random.one_in(2) ? random_chunk_boundary(width, random) : width;
  const std::int64_t near_end =
      any / width * width + end - 1 - random.below(std::min<std::int64_t>(width, 3));
  return near_end < std::ssize(bits) ? near_end : any;
}

// Picks x or an input that is tiled over x, such as the scale. The first try skips the inputs before `first`.
const TensorSpec& pick_tiled_input(const Operator& op, std::int64_t first, Random& random) {
  const TensorSpec& spec =
      op.inputs[random.between(std::min(first, std::ssize(op.inputs) - 1), std::ssize(op.inputs) - 1)];
  return spec.tiling != nullptr ? spec : pick_tiled_input(op, 0, random);
}

}  // namespace

void take_values(Case& input, const Case& donor, const TensorSpec& spec) {
  auto& tensor = input.inputs[spec];
  const auto& given = donor.inputs[spec];
  if (spec.tiling == nullptr || !has_values(tensor) || !has_values(given)) return;
  Bits bits = given->pattern();
  bits.resize(std::min(given->period(), tensor->count()));
  if (given->dtype() != tensor->dtype()) {
    for (std::uint64_t& each : bits) each = bits_of(value_of(given->dtype(), each), tensor->dtype());
  }
  tensor = tensor->with_repeated_bits(bits);
}

bool refill(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  if (!can_aim(input)) return false;
  fill_values(input, Style::draw(random), space.domain(), random, kRepeatDistance);
  return true;
}

bool aim_elements(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  if (!can_aim(input)) return false;
  ValuePicker picker(input, space.domain(), random);
  const Recipe recipe = input.op->version > 1 ? space.domain().recipe : Recipe{};
  Evaluator evaluator(input, recipe, input.op->y(), {}, Tier::fast);
  Bits x = editable(input.x());
  for (std::int64_t left = random.pick({1, 2, 4, 16}); left > 0; --left) {
    const std::int64_t element = pick_element(input.x(), x, random);
    const Operands operands = evaluator.operands(element);
    const bool is_lost = input.op->computes_scale() && !std::isfinite(operands[kScale]);
    x[element] = picker.x(Aim::mixed, is_lost ? 1 : operands[kScale], operands[kOffset]);
  }
  input.inputs.x() = input.x().with_repeated_bits(x);
  return true;
}

bool change_parameter(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  // If the operator computes its scale, changing a tile's largest x is the way to change that scale.
  const TensorSpec& spec = pick_tiled_input(*input.op, input.op->computes_scale() ? 0 : 1, random);
  const bool is_x = spec.number == 0;
  auto& tensor = input.inputs[spec];
  if (!has_values(tensor)) return false;
  ValuePicker picker(input, space.domain(), random);
  Bits bits = editable(*tensor);
  std::uint64_t& chosen = bits[random.one_in(4) ? 0 : pick_element(*tensor, bits, random)];
  chosen = is_x ? picker.amax(ScaleStyle::mixed)
                : picker.parameter(spec.kind, tensor->dtype(), {.scales = ScaleStyle::mixed});
  tensor = tensor->with_repeated_bits(!is_x && random.one_in(4) ? Bits{chosen} : bits);
  return true;
}

bool nudge_element(const Mutation& mutation) {
  Random& random = mutation.random;
  auto& tensor = random.one_in(4) ? mutation.input.inputs.x()
                                  : mutation.input.inputs[pick_tiled_input(*mutation.input.op, 0, random)];
  if (!has_values(tensor)) return false;
  Bits bits = editable(*tensor);
  const int width = info(tensor->dtype()).bits;
  std::uint64_t& chosen = bits[pick_element(*tensor, bits, random)];
  chosen = random.pick<std::uint64_t>({chosen + 1, chosen - 1, chosen ^ std::uint64_t{1} << (width - 1),
                                       chosen ^ std::uint64_t{1} << random.below(width)});
  tensor = tensor->with_repeated_bits(bits);
  return true;
}

bool spread_element(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  if (input.x().count() == 0) return false;
  Bits x = editable(input.x());
  const std::uint64_t value = random.one_in(3) ? 0 : random.pick(x);
  const std::int64_t width = input.x().shape().back();
  std::int64_t first = random.below(std::ssize(x));
  const bool whole_row = random.one_in(2);
  if (whole_row) first -= first % width;
  const std::int64_t length = whole_row ? width : random.between(1, 128);
  std::fill_n(x.begin() + first, std::min(length, std::ssize(x) - first), value);
  input.inputs.x() = input.x().with_repeated_bits(x);
  return true;
}

}  // namespace quantfuzz::fuzz
