#include "harness/identify/sides.h"

#include "harness/base/interrupt.h"
#include "harness/identify/choose.h"
#include "harness/identify/probes.h"
#include "harness/identify/words.h"
#include "harness/judge/behaviour.h"

namespace quantfuzz::harness {
namespace {

bool is_difference(const Finding& finding) { return !finding.failure.against.empty(); }

std::optional<Observed> observe(Runner& runner, std::size_t variant, const Case& input) {
  throw_if_interrupted();
  const Observation observation = runner.run(variant, input, {});
  if (observation.reply.declined() || !check_behaviour({}, Validation::none, observation).empty())
    return std::nullopt;
  return Observed{input, observation.outputs.owned()};
}

void explain_side(Runner& runner, std::size_t variant, std::span<Finding> findings, std::uint64_t seed,
                  const Recipe& preferred) {
  constexpr int kProbes = 24;
  Evidence evidence(*runner.subject().op, latest_version());
  Probes(runner.subject(), seed).run(ValueClass::ordinary, kProbes, [&](const Case& input) {
    std::optional<Observed> observed = observe(runner, variant, input);
    if (observed) evidence.add(std::move(*observed), ValueClass::ordinary);
    return observed ? Answer::returned : Answer::unsupported;
  });
  if (evidence.samples().empty()) return;
  std::vector<std::pair<Finding*, Observed>> results;
  for (Finding& finding : findings) {
    auto observed = is_difference(finding) ? observe(runner, variant, finding.input) : std::nullopt;
    if (!observed) continue;
    evidence.add(*observed, ValueClass::extreme);
    results.emplace_back(&finding, std::move(*observed));
  }
  const Choice choice =
      evidence.score(preferred).clean() ? Choice{preferred, preferred} : choose_recipe(evidence);
  const bool fits = evidence.score(choice.recipe).wrong_ordinary_cases == 0;
  const std::string& kernel = runner.subject().variants[variant].name;
  const std::string recipe = recipe_argument(choice.recipe, choice.base);
  for (const auto& [finding, observed] : results) {
    finding->causes.push_back(
        {"side", !fits ? fmt::format("no recipe explains {}", kernel)
                 : wrong_strips(observed, choice.recipe, 1).empty()
                     ? fmt::format("recipe {} explains {}", recipe, kernel)
                     : fmt::format("{} follows recipe {} on ordinary data, but not here", kernel, recipe)});
  }
}

}  // namespace

void note_explained_sides(Runner& runner, std::span<Finding> findings, std::uint64_t seed,
                          const Recipe& preferred) {
  if (std::ranges::none_of(findings, is_difference)) return;
  for (std::size_t variant = 0; variant < runner.subject().variants.size(); ++variant)
    explain_side(runner, variant, findings, seed, preferred);
}

}  // namespace quantfuzz::harness
