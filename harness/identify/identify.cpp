#include "harness/identify/identify.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/file_io.h"
#include "harness/base/interrupt.h"
#include "harness/files/recipe_file.h"
#include "harness/identify/choose.h"
#include "harness/identify/probes.h"
#include "harness/identify/wider_fit.h"
#include "harness/identify/words.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

using Fit = Identification::Fit;

// The number of probes in one round, for each ValueClass.
constexpr std::array<int, kValueClasses.size()> kProbeCounts = {96, 96, 16, 16};

int probe_count(const Operator& op, ValueClass value_class) {
  const bool lacks_input = value_class > ValueClass::extreme && op.computes_scale();
  return lacks_input ? 0 : kProbeCounts[static_cast<std::size_t>(value_class)];
}

class RecipeSearch {
 public:
  RecipeSearch(const Subject& subject, const IdentifyOptions& options)
      : options_(options),
        runner_(subject, options.run.judge.runner),
        probes_(subject, options.seed),
        evidence_(*subject.op, subject.op->version) {}

  std::optional<Identification> run(Report& report) {
    constexpr int kMaxRounds = 4;
    probe_every_class();
    if (evidence_.samples().empty()) {
      report_no_results(report);
      return std::nullopt;
    }
    probe_below_floors();
    // Repeat until a round of new probes leaves the chosen recipe unchanged.
    Choice choice = choose_recipe(evidence_);
    for (int round = 0; round < kMaxRounds; ++round) {
      if (evidence_.version() > 1) probes_.aim_at(choice.strict);
      separate(choice);
      if (round > 0) probe_every_class();
      const Recipe before = choice.recipe;
      choice = choose_recipe(evidence_);
      if (round > 0 && choice.recipe == before) break;
    }
    runner_.executor().restart();
    Identification result = describe(choice);
    confirm(result, report);
    return result;
  }

 private:
  struct Witness {
    Case input;
    ValueClass value_class;
  };

  Answer put(const Case& input, ValueClass value_class) {
    std::optional<Outputs> last;
    const Answer answer = ask(runner_, input, [&](const Observed& observed) {
      if (last == observed.outputs) return;
      Observed kept = owned(observed);
      last = kept.outputs;
      evidence_.add(std::move(kept), value_class);
    });
    if (answer == Answer::failed) {
      evidence_.add_breakdown(value_class);
      breakdowns_.push_back({input, value_class});
    }
    if (answer != Answer::unsupported) ++probes_answered_;
    return answer;
  }

  void probe_every_class() {
    for (const ValueClass value_class : kValueClasses) {
      probes_.run(value_class, probe_count(*runner_.subject().op, value_class),
                  [&](const Case& input) { return put(input, value_class); });
    }
  }

  // Random rows seldom lie just under a preset's floor, and the kernel's filter may allow no smaller ones.
  void probe_below_floors() {
    std::set<float> floors;
    for (const Preset& preset : evidence_.presets()) floors.insert(preset.recipe.amax_floor);
    floors.erase(0);
    for (int i = 0; i < 4 && runner_.subject().op->computes_scale(); ++i) {
      for (const float floor : floors) {
        if (const auto input = probes_.draw_with_peak((0.95 - 0.05 * i) * floor))
          put(*input, ValueClass::extreme);
      }
    }
  }

  // Uses the oracle to find cases on which an equally good recipe disagrees, and runs only those.
  void separate(const Choice& choice) {
    constexpr int kDraws = 1200;
    constexpr std::array kMix = {ValueClass::ordinary, ValueClass::ordinary, ValueClass::extreme,
                                 ValueClass::extreme, ValueClass::any_offset};
    std::vector<Recipe> alternatives = alternatives_to(choice, evidence_);
    // Most choices belong to other operators or dtypes, and need no search.
    std::erase_if(alternatives, [&](const Recipe& alternative) {
      return evidence_.equivalent(alternative, choice.strict);
    });
    for (int draw = 0; draw < kDraws && !alternatives.empty(); ++draw) {
      throw_if_interrupted();
      const ValueClass value_class = kMix[draw % kMix.size()];
      const std::optional<Case> input =
          probes_.draw(value_class, value_class <= ValueClass::extreme && draw % 2 == 0);
      if (!input) continue;
      const Observed predicted{*input, expected_outputs(*input, choice.strict, Tier::fast)};
      const std::string own = fingerprint(*input, choice.strict);
      const auto disagreeing =
          std::partition(alternatives.begin(), alternatives.end(), [&](const Recipe& alternative) {
            return fingerprint(*input, alternative) == own || wrong_strips(predicted, alternative, 1).empty();
          });
      if (disagreeing != alternatives.end() && put(*input, value_class) == Answer::returned)
        alternatives.erase(disagreeing, alternatives.end());
    }
  }

  Identification describe(const Choice& choice) {
    const Subject& subject = runner_.subject();
    std::vector<std::string_view> variants;
    variants.reserve(subject.variants.size());
    for (const Subject::Variant& variant : subject.variants) variants.emplace_back(variant.name);
    Identification result{.op = std::string(subject.op->name),
                          .kernel = joined(variants, " "),
                          .recipe = choice.recipe,
                          .base = choice.base,
                          .version = evidence_.version(),
                          .probes = probes_answered_};
    for (const RecipeField* field : differences(choice.recipe, choice.base))
      result.differences.push_back(choice_text(*field, choice.recipe));
    const Score score = evidence_.score(choice.recipe);
    if (score.wrong_ordinary_cases > 0) {
      result.confined_to = common_to_failures(evidence_, choice.recipe);
      if (evidence_.version() == 1) result.wider_fit = wider_fit(evidence_);
      return result;
    }
    result.equivalent = equivalent_presets(choice, evidence_);
    for (const RecipeField& field : recipe_fields()) {
      const float own = field.of(choice.recipe);
      if (field.is_permissive(own)) {
        if (field.name != "quotient" && !evidence_.equivalent(field.with(choice.recipe, 0), choice.recipe))
          result.unchecked.push_back(unchecked_text(field, choice.recipe));
        continue;
      }
      // A preset's floor is open if no result showed it.
      const std::vector<float> values =
          field.is_choice() ? evidence_.rivals_of(field, choice.recipe) : std::vector{0.0F, own};
      if (values.size() < 2 || values[0] == values[1]) continue;
      Identification::OpenChoice open{std::string(field.name)};
      bool matters = false;
      for (const float value : values) {
        const Recipe other = field.with(choice.recipe, value);
        matters |= !evidence_.equivalent(other, choice.recipe);
        if (evidence_.score(other, 0).cost == score.cost) open.values.push_back(field.text(value));
      }
      if (open.values.size() == 1 && field.is_choice())
        result.settled.push_back(choice_text(field, choice.recipe));
      if (open.values.size() != 1 && matters) result.open.push_back(std::move(open));
    }
    return result;
  }

  // A few of the cases that failed, from each ValueClass that the recipe covers.
  std::vector<Witness> witnesses(const Recipe& recipe) const {
    constexpr std::size_t kMaxOfAKind = 12;
    std::vector<Witness> found;
    for (const ValueClass value_class : kValueClasses) {
      if (!covers(recipe, value_class)) continue;
      std::size_t most = found.size() + kMaxOfAKind;
      for (const Evidence::Sample& sample : evidence_.samples()) {
        if (sample.value_class == value_class && found.size() < most &&
            !wrong_strips(sample.observed, recipe, 1).empty())
          found.push_back({sample.observed.input, value_class});
      }
      most = found.size() + kMaxOfAKind;
      for (const Witness& breakdown : breakdowns_) {
        if (breakdown.value_class == value_class && found.size() < most) found.push_back(breakdown);
      }
    }
    return found;
  }

  // Sets `result.fit` by running the full judge on some failing samples and on new cases.
  void confirm(Identification& result, Report& report) {
    Subject subject = runner_.subject();
    subject.recipe = result.recipe;
    // With no fit, the witness must stay ordinary as it shrinks: a row of zeros would say nothing of the
    // cause.
    const bool only_ordinary = evidence_.score(result.recipe).wrong_ordinary_cases > 0;
    if (only_ordinary) subject.supports = subject.supports.narrowed(Filter("data=ordinary"));
    const auto is_wanted = [&](ValueClass value_class) {
      return only_ordinary ? value_class == ValueClass::ordinary : covers(result.recipe, value_class);
    };
    RunOptions run = options_.run;
    run.judge.finds_hazards = true;
    CaseLoop loop(std::move(subject), run, report);
    bool ordinary_values_fit = true;
    const auto submit = [&](const Case& input, ValueClass value_class) {
      const Verdict verdict = loop.submit(input);
      for (const Failure& failure : verdict.failures)
        ordinary_values_fit &= value_class != ValueClass::ordinary || !failure.mismatch;
      return verdict.skipped ? Answer::unsupported : (verdict.passed() ? Answer::returned : Answer::failed);
    };
    for (const Witness& witness : witnesses(result.recipe)) {
      if (is_wanted(witness.value_class)) submit(witness.input, witness.value_class);
    }
    for (const ValueClass value_class : kValueClasses) {
      if (!is_wanted(value_class)) continue;
      probes_.run(value_class, probe_count(*runner_.subject().op, value_class), [&](const Case& input) {
        const Answer answer = submit(input, value_class);
        if (answer != Answer::unsupported) ++result.fresh_cases;
        return answer;
      });
    }
    loop.finish();
    result.fit = loop.cases().failed == 0 ? Fit::exact : (ordinary_values_fit ? Fit::ordinary : Fit::none);
  }

  // For a kernel that returned no result at all: reports its failures as findings, or else an error.
  void report_no_results(Report& report) {
    CaseLoop loop(runner_.subject(), options_.run, report);
    for (const Witness& witness : witnesses({})) loop.submit(witness.input);
    loop.finish();
    if (loop.cases().failed > 0) return;
    report.errors.push_back(
        fmt::format("{}: nothing was identified: the kernel took no case that was asked for",
                    runner_.subject().op->name));
  }

  const IdentifyOptions& options_;
  Runner runner_;
  Probes probes_;
  Evidence evidence_;
  std::vector<Witness> breakdowns_;
  std::int64_t probes_answered_ = 0;
};

// Throws InputError if saving the recipe would overwrite a file that is not a recipe.
void require_replaceable(const std::filesystem::path& file) {
  if (std::error_code ignored;
      !std::filesystem::is_regular_file(file, ignored) || std::filesystem::is_empty(file, ignored))
    return;
  try {
    load_recipe(file.string());
  } catch (const InputError&) {
    throw InputError("{} exists and is no recipe, so nothing was saved", file.string());
  }
}

}  // namespace

std::optional<Identification> identify(Subject subject, const IdentifyOptions& options, Report& report) {
  subject.recipe = {};
  std::optional<Identification> result;
  try {
    result = RecipeSearch(subject, options).run(report);
  } catch (const Interrupted&) {
    report.interrupted = true;
  }
  if (result) save_recipe(*result, options.recipe_file, report);
  return result;
}

void save_recipe(Identification& found, const std::filesystem::path& file, Report& report) {
  if (found.fit == Fit::none || file.empty()) return;
  try {
    require_replaceable(file);
    write_file_atomically(file, recipe_file_text(found.recipe, found.version));
    found.file = file;
  } catch (const InputError& error) {
    report.errors.emplace_back(error.what());
  }
}

}  // namespace quantfuzz::harness
