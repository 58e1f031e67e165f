#include "fuzz/mutator.h"

#include <sys/resource.h>

#include <algorithm>

#include "fuzz/mutations.h"
#include "harness/files/fuzzer_input.h"
#include "harness/generate/directed.h"
#include "harness/generate/generated.h"

namespace quantfuzz::fuzz {
namespace {

constexpr int kTries = 24;
constexpr std::int64_t kUsualBudget = 512;
constexpr std::int64_t kMaxBudget = 1 << 18;

using Step = bool (*)(const Mutation&);
// A step that is listed twice is taken twice as often.
constexpr Step kSteps[] = {
    aim_elements,     aim_elements,    aim_elements,   refill,           refill,           change_parameter,
    change_parameter, nudge_element,   spread_element, change_signature, change_signature, change_signature,
    change_tiling,    change_length,   change_length,  change_length,    drop_slices,      regroup,
    regroup,          move_group_end,  break_groups,   break_groups,     break_groups,     break_arguments,
    change_execution, change_execution};

// Draws an element budget. Each doubling is half as likely as the one before, so every size class up to the
// limit gets the same share of the time, however many large cases the corpus holds.
std::int64_t draw_budget(const Filter& filter, Random& random) {
  std::int64_t budget = kUsualBudget;
  if (random.one_in(16)) {
    do budget *= 2;
    while (budget < kMaxBudget && random.one_in(2));
  }
  return std::clamp<std::int64_t>(filter.max_elements(), 1, std::max(budget, 2 * filter.row_multiple()));
}

// A tensor lies in a memory file, so `ulimit -f` bounds it too.
std::int64_t largest_budget() {
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(kMaxInputElements, limit.rlim_cur / 16));
}

// The time that a case takes, in elements of x. Scales count for less: they are only copied, not judged.
std::int64_t cost(const Case& input) {
  const auto& scale = input.given(TensorKind::scale);
  return std::max(input.x().count(), scale ? scale->count() / 8 : 0);
}

// A new case with the dtypes and modes of `input`, and a shape within the budget.
Case cut_down(const Case& input, const Space& space, std::int64_t budget, Random& random) {
  CaseSpec spec = spec_of(input, random);
  spec.shape = random_shape(space, budget, random);
  spec.group_ends.clear();
  return space.build(spec, random);
}

// Shortens the longest repeating pattern among the inputs. False if all are down to one value.
bool shorten_a_pattern(Case& input) {
  std::optional<Tensor>* longest = &input.inputs.x();
  for (const TensorSpec& spec : input.op->inputs) {
    auto& tensor = input.inputs[spec];
    if (spec.tiling != nullptr && tensor && tensor->period() > (*longest)->period()) longest = &tensor;
  }
  Bits bits = (*longest)->pattern();
  if (bits.size() <= 1) return false;
  bits.resize(bits.size() > kRepeatDistance ? kRepeatDistance : bits.size() / 2);
  *longest = (*longest)->with_repeated_bits(bits);
  return true;
}

}  // namespace

Mutator::Mutator(const Subject& subject) : space_(subject) {
  for (const std::int64_t size : space_.filter().work_tiles()) work_tiles_.note_size(size, INT32_MAX);
}

// Now and then, a case at one of the kernel's sizes, or a layer. Both take far longer than the usual case.
std::optional<Case> Mutator::at_known_size(Random& random) const {
  if (random.one_in(1 << 15)) {
    const std::int64_t width =
        random.pick({2880, 4096, 5120, 7168, 11008, 14336, 18432}) + random.pick({0, 0, 2, 6});
    return space_.build(layer_case(space_, {random_length(kMaxInputElements / width, random), width}, random),
                        random);
  }
  if (work_tiles_.empty() || !random.one_in(48)) return std::nullopt;
  if (const auto size = static_cast<double>(work_tiles_.draw_size(random)); size > 0 && random.one_in(4)) {
    // The number may be a value and no size.
    Case child = space_.build(traceable_case(space_, {2, 19}, random), random);
    const AimPoint points[] = {{size}, {-size}, {size + 1}, {-size - 1}, {size - 1}};
    if (!validate(child) && child.x().count() <= kMaxBudget) aim_x(child, points, space_.domain(), random);
    return child;
  }
  const auto spec = work_tiles_.draw(space_, kMaxInputElements, random);
  return spec ? std::optional(space_.build(*spec, random)) : std::nullopt;
}

std::optional<std::string> Mutator::finish(Case child, std::int64_t budget, std::size_t max_bytes,
                                           Random& random) const {
  // Rows are rounded up to whole bytes, so a case that was built to the budget may be over it.
  if (cost(child) > 2 * budget || !space_.admits(child)) return std::nullopt;
  const auto encoded = [&] {
    auto bytes = encode_input(child);
    return bytes && bytes->size() <= max_bytes ? std::move(bytes) : std::nullopt;
  };
  auto bytes = encoded();
  // If the case is too long to encode, first refill it with values that repeat at kRepeatDistance and so
  // compress well. Refilling keeps each tile's maximum unique, which truncating a pattern would not.
  if (!bytes && !is_invalid(child) && refill({child, space_, budget, random})) bytes = encoded();
  while (!bytes && shorten_a_pattern(child)) bytes = encoded();
  return space_.filter().data() == DataRange::any || space_.admits(child) ? std::move(bytes) : std::nullopt;
}

std::optional<std::string> Mutator::mutate(const std::optional<Case>& parent, std::size_t max_bytes,
                                           Random& random) const {
  if (space_.empty()) return std::nullopt;
  std::int64_t budget = draw_budget(space_.filter(), random);
  if (std::optional<Case> child = at_known_size(random)) {
    if (auto bytes = finish(std::move(*child), largest_budget(), max_bytes, random)) return bytes;
  }
  const bool usable = parent && parent->op == &space_.op() && !is_invalid(*parent) && space_.admits(*parent);
  for (int attempt = 0; attempt < kTries; ++attempt) {
    // After several failed attempts, raise the budget: the subject's filter may admit only larger cases.
    if (attempt >= kTries / 3)
      budget = std::max(budget, std::min({2 * budget, kMaxBudget, space_.filter().max_elements()}));
    Case child = usable && !random.one_in(16)
                     ? *parent
                     : generated_case(space_, std::min(budget, kUsualBudget), random);
    if (!is_invalid(child)) {
      const Mutation mutation{child, space_, budget, random};
      if (cost(child) > 2 * budget) {
        child = cut_down(child, space_, budget, random);
      } else if (budget > 4 * std::max(cost(child), kUsualBudget / 2)) {
        stretch(mutation);
      } else if (usable) {
        while (!random.pick(kSteps)(mutation)) {
        }
      }
    }
    if (auto bytes = finish(std::move(child), budget, max_bytes, random)) return bytes;
  }
  return std::nullopt;
}

std::optional<std::string> Mutator::cross(const Case& first, const Case& second, std::size_t max_bytes,
                                          Random& random) const {
  const std::int64_t budget = std::min(draw_budget(space_.filter(), random), 4 * kUsualBudget);
  for (const Case* parent : {&first, &second}) {
    if (parent->op != &space_.op() || cost(*parent) > 2 * budget || is_invalid(*parent) ||
        !space_.admits(*parent))
      return std::nullopt;
  }
  // The first parent's shape and groups, with the second's values, and half the time its dtypes and modes.
  Case child = first;
  if (random.one_in(2)) {
    CaseSpec spec = spec_of(first, random);
    spec.signature = spec_of(second, random).signature;
    child = space_.build(spec, random);
  }
  for (const TensorSpec& spec : child.op->inputs) take_values(child, random.one_in(4) ? first : second, spec);
  if (random.one_in(2)) {
    child.cores = second.cores;
    child.placement = second.placement;
  }
  return finish(std::move(child), budget, max_bytes, random);
}

}  // namespace quantfuzz::fuzz
