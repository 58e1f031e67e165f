#include "harness/identify/identify.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/file_io.h"
#include "harness/base/interrupt.h"
#include "harness/files/recipe_file.h"
#include "harness/identify/choose.h"
#include "harness/identify/probes.h"
#include "harness/identify/words.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

using Fit = Identification::Fit;

// Probes in one round, by ground.
constexpr std::array<int, kGrounds.size()> kProbeCounts = {96, 96, 16, 16};

int probe_count(const Operator& op, Ground ground) {
  const bool lacks_input = ground > Ground::extreme && op.find_input(Input::scale) == nullptr;
  return lacks_input ? 0 : kProbeCounts[static_cast<std::size_t>(ground)];
}

class Inquiry {
 public:
  Inquiry(const Subject& subject, const IdentifyOptions& options)
      : options_(options), runner_(subject, options.session.judge.runner), probes_(subject, options.seed) {}

  std::optional<Identification> run(Report& report) {
    constexpr int kMostRounds = 4;
    probe_every_ground();
    if (evidence_.samples().empty()) {
      explain_silence(report);
      return std::nullopt;
    }
    // Until an answer stands through a round of new probes.
    Choice choice = choose_recipe(evidence_);
    for (int round = 0; round < kMostRounds; ++round) {
      separate(choice);
      if (round > 0) probe_every_ground();
      const Recipe before = choice.recipe;
      choice = choose_recipe(evidence_);
      if (round > 0 && choice.recipe == before) break;
    }
    runner_.restart();
    Identification result = describe(choice);
    confirm(result, report);
    return result;
  }

 private:
  struct Witness {
    Case input;
    Ground ground;
  };

  Answer put(const Case& input, Ground ground) {
    std::optional<Outputs> last;
    const Answer answer = ask(runner_, input, [&](const Observed& observed) {
      if (last == observed.outputs) return;
      Observed kept = owned(observed);
      last = kept.outputs;
      evidence_.add(std::move(kept), ground);
    });
    if (answer == Answer::broke_down) {
      evidence_.add_breakdown(ground);
      breakdowns_.push_back({input, ground});
    }
    if (answer != Answer::unsupported) ++probes_answered_;
    return answer;
  }

  void probe_every_ground() {
    for (const Ground ground : kGrounds) {
      probes_.run(ground, probe_count(*runner_.subject().op, ground),
                  [&](const Case& input) { return put(input, ground); });
    }
  }

  // Looks, with the oracle alone, for cases on which a rival disagrees, and puts only those to the kernel.
  void separate(const Choice& choice) {
    constexpr int kDraws = 1200;
    constexpr std::array kMix = {Ground::ordinary, Ground::ordinary, Ground::extreme, Ground::extreme,
                                 Ground::any_offset};
    std::vector<Recipe> rivals = rivals_of(choice, evidence_);
    // Most choices belong to other operators or dtypes, and need no search.
    std::erase_if(rivals, [&](const Recipe& rival) { return evidence_.means_the_same(rival, choice.firm); });
    for (int draw = 0; draw < kDraws && !rivals.empty(); ++draw) {
      throw_if_interrupted();
      const Ground ground = kMix[draw % kMix.size()];
      const std::optional<Case> input = probes_.draw(ground, ground <= Ground::extreme && draw % 2 == 0);
      if (!input) continue;
      const Observed predicted{*input, reference(*input, choice.firm, Tier::fast)};
      const std::string own = fingerprint(*input, choice.firm);
      const auto disagreeing = std::partition(rivals.begin(), rivals.end(), [&](const Recipe& rival) {
        return fingerprint(*input, rival) == own || wrong_strips(predicted, rival, 1).empty();
      });
      if (disagreeing != rivals.end() && put(*input, ground) == Answer::returned)
        rivals.erase(disagreeing, rivals.end());
    }
  }

  Identification describe(const Choice& choice) {
    const Subject& subject = runner_.subject();
    std::vector<std::string_view> variants;
    variants.reserve(subject.variants.size());
    for (const Subject::Variant& variant : subject.variants) variants.emplace_back(variant.name);
    Identification result{.op = std::string(subject.op->name),
                          .kernel = fmt::format("{}", fmt::join(variants, " ")),
                          .recipe = choice.recipe,
                          .base = choice.base,
                          .probes = probes_answered_};
    for (const Knob* knob : differences(choice.recipe, choice.base))
      result.differences.push_back(habit(*knob, choice.recipe));
    const Score score = evidence_.score(choice.recipe);
    if (score.wrong_ordinary_cases > 0) {
      result.confined_to = common_to_failures(evidence_, choice.recipe);
      return result;
    }
    result.equivalent = equivalent_presets(choice, evidence_);
    for (const Knob& knob : knobs()) {
      if (knob.is_loose(knob.of(choice.recipe)) || knob.firm_values().size() < 2) continue;
      Identification::OpenChoice open{std::string(knob.name())};
      bool matters = false;
      for (const float value : knob.firm_values()) {
        const Recipe other = knob.with(choice.recipe, value);
        matters |= !evidence_.means_the_same(other, choice.recipe);
        if (evidence_.score(other, 0).cost == score.cost) open.values.push_back(knob.text(value));
      }
      if (open.values.size() == 1) {
        result.habits.push_back(habit(knob, choice.recipe));
      } else if (matters) {
        result.open.push_back(std::move(open));
      }
    }
    return result;
  }

  // A few of the cases that failed, from each ground that the recipe covers.
  std::vector<Witness> witnesses(const Recipe& recipe) const {
    constexpr std::size_t kMostOfAKind = 12;
    std::vector<Witness> found;
    for (const Ground ground : kGrounds) {
      if (!covers(recipe, ground)) continue;
      std::size_t most = found.size() + kMostOfAKind;
      for (const Evidence::Sample& sample : evidence_.samples()) {
        if (sample.ground == ground && found.size() < most &&
            !wrong_strips(sample.observed, recipe, 1).empty())
          found.push_back({sample.observed.input, ground});
      }
      most = found.size() + kMostOfAKind;
      for (const Witness& breakdown : breakdowns_) {
        if (breakdown.ground == ground && found.size() < most) found.push_back(breakdown);
      }
    }
    return found;
  }

  // The verdict is the judge's, on cases that had no part in the choice.
  void confirm(Identification& result, Report& report) {
    Subject subject = runner_.subject();
    subject.recipe = result.recipe;
    Session session(std::move(subject), options_.session, report);
    bool ordinary_values_fit = true;
    const auto submit = [&](const Case& input, Ground ground) {
      const Verdict verdict = session.submit(input);
      for (const Failure& failure : verdict.failures)
        ordinary_values_fit &= ground != Ground::ordinary || !failure.mismatch;
      return verdict.skipped ? Answer::unsupported
                             : (verdict.passed() ? Answer::returned : Answer::broke_down);
    };
    for (const Witness& witness : witnesses(result.recipe)) submit(witness.input, witness.ground);
    for (const Ground ground : kGrounds) {
      if (!covers(result.recipe, ground)) continue;
      probes_.run(ground, probe_count(*runner_.subject().op, ground), [&](const Case& input) {
        const Answer answer = submit(input, ground);
        if (answer != Answer::unsupported) ++result.fresh_cases;
        return answer;
      });
    }
    report.summaries.push_back(session.summary());
    result.fit = session.cases().failed == 0 ? Fit::exact : (ordinary_values_fit ? Fit::ordinary : Fit::none);
  }

  // The kernel returned nothing. If it broke down, the findings show how.
  void explain_silence(Report& report) {
    Session session(runner_.subject(), options_.session, report);
    for (const Witness& witness : witnesses({})) session.submit(witness.input);
    report.summaries.push_back(session.summary());
    if (session.cases().failed > 0) return;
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

// A recipe may replace a recipe, and nothing else.
void require_replaceable(const std::filesystem::path& file) {
  if (std::error_code ignored;
      !std::filesystem::is_regular_file(file, ignored) || std::filesystem::is_empty(file, ignored))
    return;
  try {
    load_recipe(file.string());
  } catch (const InputError&) {
    throw InputError(fmt::format("{} exists and is no recipe, so nothing was saved", file.string()));
  }
}

}  // namespace

std::optional<Identification> identify(Subject subject, const IdentifyOptions& options, Report& report) {
  subject.recipe = {};
  std::optional<Identification> result;
  try {
    result = Inquiry(subject, options).run(report);
  } catch (const Interrupted&) {
    report.interrupted = true;
  }
  if (!result || result->fit == Fit::none || options.recipe_file.empty()) return result;
  try {
    require_replaceable(options.recipe_file);
    write_file_atomically(options.recipe_file, recipe_file_text(result->recipe));
    result->file = options.recipe_file;
  } catch (const InputError& error) {
    report.errors.emplace_back(error.what());
  }
  return result;
}

}  // namespace quantfuzz::harness
