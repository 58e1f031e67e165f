#include "harness/identify/other_recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/identify/probes.h"
#include "harness/identify/words.h"

namespace quantfuzz::harness {
namespace {

constexpr std::size_t kFailingStrips = 4;

// The choices, other than unspecified ones, in which `recipe` must differ from `held` to fit the evidence.
std::vector<const RecipeField*> needed_differences(Evidence& evidence, const Recipe& recipe,
                                                   const Recipe& held) {
  const auto is_strict = [&](const RecipeField& field) {
    return !field.is_permissive(field.of(recipe)) || field.name == "quotient";
  };
  const Recipe least =
      moved_towards(recipe, held, [&](const RecipeField& field, const Recipe&, const Recipe& after) {
        return is_strict(field) && evidence.score(after, 0).clean();
      });
  std::vector<const RecipeField*> needed = differences(least, held);
  std::erase_if(needed, [&](const RecipeField* field) { return !is_strict(*field); });
  return needed;
}

// A preset that fits the evidence, and does so not merely by leaving the failing elements unspecified.
std::optional<Recipe> explaining_preset(Evidence& evidence, const Recipe& held) {
  for (const Preset& each : evidence.presets()) {
    const Recipe& preset = each.recipe;
    if (preset.quotient != Recipe::Quotient::exact) continue;
    const Score score = evidence.score(preset, 0);
    if (score.clean() && score.unspecified_ordinary_scales == 0 && score.unspecified < score.checked &&
        !needed_differences(evidence, preset, held).empty()) {
      return preset;
    }
  }
  return std::nullopt;
}

std::optional<Recipe> propose(Evidence& evidence, const Recipe& held) {
  if (auto preset = explaining_preset(evidence, held)) return preset;
  Recipe found = best_recipe(evidence, held);
  if (!evidence.score(found).clean()) {
    // A one-ULP tolerance can also hide a reciprocal or a wrong tie, so try it last, with no other change.
    found = held;
    found.quotient = Recipe::Quotient::one_ulp;
    if (held.division != Recipe::Division::divide || !evidence.score(found, 0).clean()) return std::nullopt;
  }
  Recipe least = moved_towards(found, held, [&](const RecipeField&, const Recipe&, const Recipe& after) {
    return evidence.score(after, 0).clean();
  });
  const Recipe& preset = nearest_preset(least, evidence.version());
  least.name = differences(least, preset).empty() ? preset.name : "custom";
  return least;
}

// Proposes recipes until one `holds`: that tests it on all cases, and adds counterexamples to `evidence`.
std::optional<OtherRecipe> settle(Evidence& evidence, const Recipe& held,
                                  const std::function<bool(const Recipe&)>& holds) {
  constexpr int kMaxRounds = 8;
  if (evidence.score(held, 0).clean()) return std::nullopt;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::optional<Recipe> recipe = propose(evidence, held);
    if (!recipe) break;
    const std::size_t known = evidence.samples().size();
    if (!holds(*recipe)) {
      if (evidence.samples().size() == known) break;
      continue;
    }
    // The evidence may be only a sample, so ask whether the recipe can leave elements unspecified at all.
    const std::vector<const RecipeField*> changed = differences(*recipe, held);
    const bool says_less = std::ranges::any_of(changed, [&](const RecipeField* field) {
      return field->is_permissive(field->of(*recipe)) && field->name != "quotient";
    });
    const std::vector<const RecipeField*> needed = needed_differences(evidence, *recipe, held);
    return OtherRecipe{
        *recipe,
        {"other_recipe",
         fmt::format(
             "recipe {} explains every element{}: the kernel {}",
             recipe_argument(*recipe, nearest_preset(*recipe, evidence.version())),
             says_less ? " that it specifies" : "",
             joined(needed, "; ", [&](const RecipeField* field) { return choice_text(*field, *recipe); })),
         /*confirmed=*/needed.size() == 1 && !says_less, /*has_key=*/false}};
  }
  return std::nullopt;
}

// A tolerance for quotients admits any wrong tie too, but no division errs by a power of two.
bool is_no_matter_of_division(const Finding& finding) {
  const Mismatch& wrong = *finding.failure.mismatch;
  return (wrong.output->is_y() && significant_bits(wrong.operands[kScale]) == 1) ||
         std::ranges::any_of(finding.causes,
                             [](const Cause& cause) { return cause.id.starts_with("ties_"); });
}

}  // namespace

std::optional<OtherRecipe> find_other_recipe(std::span<const Observed> observed, const Recipe& declared) {
  constexpr std::size_t kMaxAdded = 32;
  if (observed.empty()) return std::nullopt;
  Evidence evidence(*observed.front().input.op, version_for(*observed.front().input.op, declared));
  const Recipe held = in_version(declared, evidence.version());
  const auto holds = [&](const Recipe& recipe) {
    std::size_t added = 0;
    for (std::size_t i = 0; i < observed.size() && added < kMaxAdded; ++i) {
      auto strips = wrong_strips(observed[i], recipe, kFailingStrips);
      if (strips.empty()) continue;
      evidence.add(observed[i], ValueClass::ordinary, std::move(strips));
      ++added;
    }
    return added == 0;
  };
  if (holds(held)) return std::nullopt;
  for (std::size_t i = 0; i < observed.size(); i += observed.size() / (2 * kMaxAdded) + 1)
    evidence.add(observed[i], ValueClass::ordinary);
  return settle(evidence, held, holds);
}

void note_other_recipe(Runner& runner, std::span<Finding> findings, std::uint64_t seed,
                       const std::function<CaseSource()>& rewind) {
  constexpr int kFirstProbes = 24;
  constexpr int kFreshProbes = 64;
  if (findings.empty() || !std::ranges::all_of(findings, &Failure::is_wrong_value, &Finding::failure)) return;
  Evidence evidence(*runner.subject().op, version_for(*runner.subject().op, runner.subject().recipe));
  const Recipe held = in_version(runner.subject().recipe, evidence.version());
  bool failed = false;
  // Runs a case. Adds the results that contradict `recipe` to the evidence, and with `all` the first one too.
  const auto put = [&](const Case& input, const Recipe& recipe, bool all) {
    if (failed) return Answer::failed;
    bool first = true;
    const Answer answer = ask(runner, input, [&](const Observed& observed) {
      auto strips = wrong_strips(observed, recipe, kFailingStrips);
      if ((all && first) || !strips.empty())
        evidence.add(owned(observed), ValueClass::ordinary, std::move(strips));
      first = false;
    });
    failed = answer == Answer::failed;
    return answer;
  };

  Probes probes(runner.subject(), ~seed, held);
  for (const Finding& finding : findings) put(finding.input, held, true);
  for (const ValueClass value_class : {ValueClass::ordinary, ValueClass::extreme})
    probes.run(value_class, kFirstProbes, [&](const Case& input) { return put(input, held, true); });
  if (failed) return;

  const auto other = settle(evidence, held, [&](const Recipe& recipe) {
    const std::size_t known = evidence.samples().size();
    const auto still_holds = [&] { return !failed && evidence.samples().size() == known; };
    for (const ValueClass value_class : kValueClasses)
      probes.run(value_class, kFreshProbes, [&](const Case& input) { return put(input, recipe, false); });
    for (const CaseSource next = rewind(); still_holds();) {
      const std::optional<Case> input = next();
      if (!input) break;
      if (!validate(*input)) put(*input, recipe, false);
    }
    return still_holds();
  });
  if (!other) return;
  if (other->recipe.quotient != held.quotient && std::ranges::any_of(findings, is_no_matter_of_division))
    return;
  for (Finding& finding : findings) finding.causes.insert(finding.causes.begin(), other->cause);
}

}  // namespace quantfuzz::harness
