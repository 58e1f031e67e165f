#include "harness/identify/probes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/base/interrupt.h"
#include "harness/judge/behaviour.h"

namespace quantfuzz::harness {
namespace {

Space space_of(Subject subject, ValueClass value_class, const std::optional<Recipe>& domain,
               const Recipe& aim = {}) {
  subject.validation = Validation::none;
  subject.recipe = domain.value_or(aim);
  if (value_class == ValueClass::ordinary)
    subject.supports = subject.supports.narrowed(Filter("data=ordinary"));
  if (!domain || value_class == ValueClass::ordinary) {
    if (value_class != ValueClass::any_scale) subject.recipe.scales = Recipe::Scales::positive;
    if (value_class != ValueClass::any_offset) subject.recipe.offsets = Recipe::Offsets::codes;
  }
  // A short last tile often takes another path, which is no reason to name no recipe.
  if (value_class == ValueClass::ordinary && subject.op->has_attribute("block") &&
      subject.supports.allows("ragged", 0) && subject.supports.max_elements() == INT64_MAX)
    subject.supports = subject.supports.narrowed(Filter("ragged=false"));
  return Space(subject);
}

// Counts departures from float32 inputs and default modes, which most kernels take and which reach every tie.
int distance_from_defaults(const Signature& signature) {
  int count = 0;
  for (const TensorKind input : {TensorKind::data, TensorKind::scale}) {
    const auto dtype = signature.dtype(input);
    count += dtype && *dtype != DType::float32 && *dtype != DType::int8 ? 1 : 0;
  }
  for (const Attribute& attribute : attributes())
    count += attribute.name != "y_dtype" && !attribute.is_default(signature.attrs) ? 1 : 0;
  return count;
}

// Rows of zeros, tiny rows and rows with a NaN, which is where per-token kernels differ most.
void degrade_rows(Case& input, DataRange data, Random& random) {
  const Tensor& x = input.x();
  if (x.count() == 0) return;
  const std::int64_t width = x.shape().back();
  const int deepest = -info(x.dtype()).format.min_exponent + (data == DataRange::ordinary ? -24 : 24);
  Bits bits(x.count());
  for (std::int64_t first = 0; first < x.count(); first += width) {
    const double factor =
        random.one_in(3) ? 0 : std::ldexp(1, -static_cast<int>(random.between(0, std::max(deepest, 24))));
    for (std::int64_t i = first; i < first + width; ++i)
      bits[i] = bits_of(value_of(x.dtype(), x.bits(i)) * factor, x.dtype());
    if (data == DataRange::any && random.one_in(6))
      bits[first + random.below(width)] = bits_of(std::numeric_limits<double>::quiet_NaN(), x.dtype());
  }
  input.inputs.x() = x.with_repeated_bits(bits);
}

// Scales each row of x so that its largest magnitude is about `peak`.
void set_row_peaks(Case& input, double peak) {
  const Tensor& x = input.x();
  const auto value_at = [&](std::int64_t i) { return value_of(x.dtype(), x.bits(i)); };
  Bits bits(x.count());
  for (std::int64_t first = 0, width = x.shape().back(); first < x.count(); first += width) {
    double largest = 0;
    for (std::int64_t i = first; i < first + width; ++i) largest = std::max(largest, std::fabs(value_at(i)));
    for (std::int64_t i = first; i < first + width && largest > 0; ++i)
      bits[i] = bits_of(value_at(i) / largest * peak, x.dtype());
  }
  input.inputs.x() = x.with_repeated_bits(bits);
}

}  // namespace

Answer ask(Runner& runner, const Case& input, const std::function<void(const Observed&)>& see) {
  throw_if_interrupted();
  const Subject& subject = runner.subject();
  Answer answer = Answer::unsupported;
  for (std::size_t variant = 0; variant < subject.variants.size(); ++variant) {
    const Observation observation = runner.run(variant, input, {});
    if (!check_behaviour({}, subject.validation, observation).empty()) return Answer::failed;
    if (observation.reply.declined()) continue;
    answer = Answer::returned;
    see({input, observation.outputs});
  }
  return answer;
}

Observed owned(const Observed& observed) { return {observed.input, observed.outputs.owned()}; }

Probes::Probes(const Subject& subject, std::uint64_t seed, const std::optional<Recipe>& domain)
    : subject_(subject), random_(seed) {
  for (const ValueClass value_class : kValueClasses)
    spaces_.push_back(space_of(subject, value_class, domain));
  plainest_first_ = spaces_[0].signatures();
  random_.shuffle(plainest_first_);
  std::ranges::stable_sort(plainest_first_, [](const Signature& a, const Signature& b) {
    return distance_from_defaults(a) < distance_from_defaults(b);
  });
}

void Probes::aim_at(const Recipe& recipe) {
  for (const ValueClass value_class : kValueClasses)
    spaces_[static_cast<std::size_t>(value_class)] = space_of(subject_, value_class, std::nullopt, recipe);
}

Shape Probes::draw_shape(const Space& space) {
  const std::int64_t rows = random_.pick({1, 2, 3, 4, 6, 8});
  // Often a round number, for the kernels that take nothing else.
  const std::int64_t columns = random_.one_in(2) ? random_.pick({32, 64, 128}) : random_.between(17, 100);
  const std::int64_t most = std::max<std::int64_t>(space.filter().max_elements(), 1);
  const std::int64_t width = std::min(columns * size_, most);
  Shape shape = {std::min(rows, most / width), width};
  // A kernel that has declined every matrix so far may take only another rank.
  if (supported_.empty() && next_signature_ > 8 && random_.one_in(2)) {
    shape.assign(random_.pick(space.ranks()), 1);
    shape.back() = width;
  }
  return shape;
}

Style Probes::draw_style(ValueClass value_class) {
  using S = ScaleStyle;
  using O = OffsetStyle;
  Style style{random_.one_in(6) ? Aim::ordinary : Aim::boundary,
              random_.pick({S::fine, S::fine, S::fine, S::round_number, S::power_of_two}),
              random_.pick({O::positive, O::negative, O::mixed})};
  // Libraries have faults at a rule's very threshold, which must not hide the rule that they mean to follow.
  style.aims_peaks = value_class != ValueClass::ordinary;
  if (value_class == ValueClass::ordinary) return style;
  if (value_class == ValueClass::any_offset) {
    style.offsets = random_.pick({O::fraction, O::fraction, O::large, O::special});
  } else if (value_class == ValueClass::any_scale) {
    style.scales = random_.pick({S::negative, S::negative, S::special});
  } else {
    style.aim = random_.pick({Aim::special, Aim::mixed, Aim::mixed, Aim::bits, Aim::boundary});
    if (random_.one_in(2)) style.scales = random_.pick({S::wide, S::wide, S::special, S::mixed});
  }
  return style;
}

std::optional<Case> Probes::draw(ValueClass value_class, bool explore) {
  const Space& space = spaces_[static_cast<std::size_t>(value_class)];
  if (space.empty()) return std::nullopt;
  last_explored_ = explore || supported_.empty();
  if (last_explored_) {
    last_ = space.draw(draw_shape(space), random_);
    if (random_.one_in(2)) last_.signature = plainest_first_[next_signature_++ % plainest_first_.size()];
  } else {
    const CaseSpec& one = random_.pick(supported_);
    const CaseSpec& other = random_.pick(supported_);
    last_ = distance_from_defaults(one.signature) <= distance_from_defaults(other.signature) ? one : other;
  }
  const bool degrades =
      space.op().computes_scale() && value_class == ValueClass::extreme && random_.one_in(2);
  last_.style = draw_style(degrades ? ValueClass::ordinary : value_class);
  Case input = space.build(last_, random_);
  if (degrades) degrade_rows(input, space.filter().data(), random_);
  if (space.admits(input)) {
    rejected_in_a_row_ = 0;
    return input;
  }
  if (supported_.empty() && ++rejected_in_a_row_ % 16 == 0)
    size_ = std::min<std::int64_t>(2 * size_, 1 << 14);
  return std::nullopt;
}

std::optional<Case> Probes::draw_with_peak(double peak) {
  std::optional<Case> input = draw(ValueClass::ordinary, /*explore=*/false);
  if (!input || input->x().count() == 0) return std::nullopt;
  set_row_peaks(*input, peak);
  return subject_.takes(*input) ? input : std::nullopt;
}

void Probes::run(ValueClass value_class, int count, const std::function<Answer(const Case&)>& put) {
  constexpr int kTries = 40;
  for (int i = 0; i < count; ++i) {
    // For any_scale and any_offset, reuse supported specs, so that a failure can only be due to the values.
    const bool explore = value_class <= ValueClass::extreme && i % 2 == 0;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const std::optional<Case> input = draw(value_class, explore);
      const Answer answer = input ? put(*input) : Answer::unsupported;
      if (answer == Answer::returned && last_explored_) supported_.push_back(last_);
      if (answer != Answer::unsupported) break;
    }
  }
}

}  // namespace quantfuzz::harness
