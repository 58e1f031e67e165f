#include "harness/identify/evidence.h"

#include <algorithm>
#include <cmath>

#include "harness/base/interrupt.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

constexpr int kStrip = Evaluator::kStripSize;
constexpr std::int64_t kCostOfOneElement = 16;

struct StripCounts {
  int elements = 0;
  int wrong = 0;
  int unspecified = 0;
};

// Counts wrong elements with the fast oracle only. That is enough to rank recipes; the judge confirms later.
StripCounts count_strip(Evaluator& evaluator, const Recipe& recipe, const Tensor& got, std::int64_t begin) {
  StripCounts counts{evaluator.strip_length(begin)};
  Evaluator::Answers answers;
  std::array<std::uint32_t, kStrip> codes;
  evaluator.evaluate(begin, counts.elements, answers);
  read_codes(recipe, got, begin, {codes.data(), static_cast<std::size_t>(counts.elements)});
  for (int i = 0; i < counts.elements; ++i) {
    counts.unspecified += answers.unspecified[i] || (answers.open[i] && !evaluator.has_ranges()) ? 1 : 0;
    if (!answers.unspecified[i] && !same_value(got.dtype(), codes[i], answers.codes[i]) &&
        !evaluator.is_alternative(i, codes[i]) &&
        !evaluator.reference().tolerates(evaluator.strip().operands(i), codes[i]))
      ++counts.wrong;
  }
  return counts;
}

Score score_of(const Evidence::Sample& sample, const Recipe& recipe) {
  const bool ordinary = sample.value_class == ValueClass::ordinary;
  Score score;
  int wrong = 0;
  for (const TensorSpec& output : sample.observed.input.op->outputs) {
    if (!sample.observed.outputs[output]) continue;
    Evaluator evaluator(sample.observed.input, recipe, output, sample.observed.outputs, Tier::fast);
    for (const OutputStrip& strip : sample.strips) {
      if (strip.output->number != output.number) continue;
      const StripCounts counts =
          count_strip(evaluator, recipe, *sample.observed.outputs[output], strip.begin);
      wrong += counts.wrong;
      score.checked += counts.elements - counts.unspecified;
      score.unspecified += counts.unspecified;
      if (ordinary && !output.is_y()) score.unspecified_ordinary_scales += counts.unspecified;
    }
  }
  score.cost[static_cast<std::size_t>(sample.value_class)] =
      std::lround(kCostOfOneElement * std::sqrt(wrong));
  score.wrong_ordinary_cases = ordinary && wrong > 0 ? 1 : 0;
  return score;
}

template <class... Values>
void append_bytes(std::string& text, const Values&... values) {
  (text.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

void append_formula(std::string& text, const Formula& formula) {
  for (const Step& step : formula.steps) {
    append_bytes(text, step.op, step.format, step.a, step.b, step.c, step.flush, step.rounding,
                 step.constant);
  }
  for (const Guard& guard : formula.guards)
    append_bytes(text, guard.test, guard.operand, guard.low, guard.high);
  append_bytes(text, formula.result, formula.cast.rounding, formula.cast.overflow, formula.cast.nan,
               formula.cast.negative_zero);
}

std::string dtypes_and_modes(const Call& call) {
  std::string text(call.op->name);
  for (const auto& input : call.inputs.slots) text += input ? static_cast<char>(input->dtype()) : '-';
  for (const Attribute& attribute : attributes()) {
    if (!attribute.words.empty()) text += static_cast<char>(attribute.get(call.attrs));
  }
  return text;
}

}  // namespace

bool covers(const Recipe& recipe, ValueClass value_class) {
  if (value_class == ValueClass::any_scale) return recipe.scales == Recipe::Scales::any;
  return value_class != ValueClass::any_offset || recipe.offsets == Recipe::Offsets::any;
}

Score& Score::operator+=(const Score& other) {
  for (std::size_t i = 0; i < cost.size(); ++i) cost[i] += other.cost[i];
  wrong_ordinary_cases += other.wrong_ordinary_cases;
  unspecified_ordinary_scales += other.unspecified_ordinary_scales;
  checked += other.checked;
  unspecified += other.unspecified;
  return *this;
}

std::vector<OutputStrip> wrong_strips(const Observed& observed, const Recipe& recipe, std::size_t most) {
  std::vector<OutputStrip> strips;
  for (const Stage& stage : observed.input.op->stages) {
    const TensorSpec& output = stage.result;
    if (output.role != TensorSpec::kOutput || !observed.outputs[output]) continue;
    const Tensor& got = *observed.outputs[output];
    Evaluator evaluator(observed.input, recipe, output, observed.outputs, Tier::fast);
    for (std::int64_t begin = 0; begin < got.count() && strips.size() < most; begin += kStrip) {
      if (count_strip(evaluator, recipe, got, begin).wrong > 0) strips.push_back({&output, begin});
      if (begin > 0 && begin % (1 << 20) == 0) throw_if_interrupted();
    }
  }
  return strips;
}

std::string fingerprint(const Call& call, const Recipe& recipe) {
  std::string text;
  for (const Stage& stage : call.op->stages) {
    if (std::holds_alternative<Reduce>(stage.step)) append_bytes(text, recipe.amax_nan);
    if (reduces(call, Reduce::kMeanSquare)) append_bytes(text, recipe.sum_order);
    if (std::holds_alternative<Reduce>(stage.step) || !dtype_of(call, stage.result)) continue;
    const Reference reference = Reference::make(call, recipe, stage.result);
    append_formula(text, reference.formula);
    append_bytes(text, reference.alternatives.size(), reference.quotient_ulps);
    for (const Formula& formula : reference.alternatives) append_formula(text, formula);
  }
  if (is_packed(call.x().dtype()) || is_packed(call.attrs.y_dtype)) append_bytes(text, recipe.nibbles);
  return text;
}

Evidence::Evidence(const Operator& op, int version) : version_(version) {
  std::ranges::copy_if(oracle::presets(version), std::back_inserter(presets_), [&](const Preset& each) {
    return (each.op.empty() || each.op == op.name) && (each.usual_cases.empty() || op.has_attribute("block"));
  });
}

void Evidence::add(Observed observed, ValueClass value_class, std::vector<OutputStrip> failing_strips) {
  constexpr std::int64_t kFirstElements = 4 * kStrip;
  std::erase_if(failing_strips, [&](const OutputStrip& strip) { return strip.begin < kFirstElements; });
  for (const TensorSpec& output : observed.input.op->outputs) {
    const std::int64_t count = observed.outputs[output] ? observed.outputs[output]->count() : 0;
    for (std::int64_t begin = 0; begin < std::min(count, kFirstElements); begin += kStrip)
      failing_strips.push_back({&output, begin});
  }
  groups_[dtypes_and_modes(observed.input)].samples.push_back(samples_.size());
  samples_.push_back({std::move(observed), value_class, std::move(failing_strips)});
}

void Evidence::add_breakdown(ValueClass value_class) {
  if (value_class > ValueClass::extreme) ++breakdowns_[static_cast<std::size_t>(value_class)];
}

Score Evidence::score(const Recipe& recipe, std::int64_t limit) {
  throw_if_interrupted();
  Score total;
  for (const ValueClass value_class : kValueClasses) {
    const auto i = static_cast<std::size_t>(value_class);
    if (covers(recipe, value_class)) total.cost[i] = kCostOfOneElement * breakdowns_[i];
  }
  for (auto& [key, group] : groups_) {
    Group::Tally& tally =
        group.by_fingerprint[fingerprint(samples_[group.samples[0]].observed.input, recipe)];
    while (tally.samples_done < group.samples.size() && total.cost[0] + tally.score.cost[0] <= limit)
      tally.score += score_of(samples_[group.samples[tally.samples_done++]], recipe);
    total += tally.score;
    if (total.cost[0] > limit) break;
  }
  return total;
}

std::vector<float> Evidence::rivals_of(const RecipeField& field, const Recipe& recipe) const {
  return field.strict_values(std::max(version_, field.version_of(field.of(recipe))));
}

bool Evidence::equivalent(const Recipe& a, const Recipe& b) const {
  return std::ranges::all_of(groups_, [&](const auto& entry) {
    const Call& call = samples_[entry.second.samples[0]].observed.input;
    return fingerprint(call, a) == fingerprint(call, b);
  });
}

}  // namespace quantfuzz::harness
