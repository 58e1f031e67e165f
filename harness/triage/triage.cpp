#include "harness/triage/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "harness/base/file_io.h"
#include "harness/base/input_error.h"
#include "harness/base/interrupt.h"
#include "harness/case/spelling.h"
#include "harness/explain/explain.h"
#include "harness/explain/fitting.h"
#include "harness/files/case_file.h"
#include "harness/report/escape.h"
#include "harness/shrink/cut.h"
#include "harness/shrink/shrinker.h"
#include "harness/triage/fold.h"

namespace quantfuzz::harness {
namespace {

// The sets of earlier calls that may have left the state which a case needs, the likeliest first. A kernel
// keeps something of the last call, or sets itself up for the first.
std::vector<std::vector<Case>> likely_histories(const Case& input, std::span<const Case> history) {
  std::vector<std::vector<Case>> sets;
  const auto add = [&](std::span<const Case> calls) {
    if (std::vector<Case> set(calls.begin(), calls.end()); !contains(sets, set))
      sets.push_back(std::move(set));
  };
  if (history.empty()) return sets;
  add(history.last(1));
  for (const bool any_dtypes : {true, false}) {
    const auto first = std::ranges::find_if(history, [&](const Case& call) {
      return has_work(call) && (any_dtypes || have_same_dtypes(call, input));
    });
    if (first != history.end()) add({first, 1});
  }
  add(history.first(1));
  add(history.last(std::min<std::size_t>(history.size(), 4)));
  add(history);
  return sets;
}

// Whether a failure that did not reproduce probably needs a call that the fuzzer did not record, because the
// same kernel has the `history` failure `known`. A crash is never put down to a known wrong value.
bool needs_lost_history(const FailingCase& failing, const Reproducer& original, const Failure& known) {
  return failing.from_fuzzer && original.failure.kind != failing.failure.kind &&
         known.subject == failing.failure.subject &&
         !(known.mismatch && failing.failure.kind == FailureKind::crash);
}

// FNV-1a, since a file's name must be the same on every machine and std::hash need not be.
std::uint32_t stable_hash(std::string_view text) {
  std::uint32_t hash = 2166136261;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  return hash;
}

std::string owner_of(const FailingCase& failing) {
  return failing.judge != nullptr ? failing.judge->subject().owner : "";
}

}  // namespace

std::string Triage::command_text(std::string_view command, const std::filesystem::path& file) const {
  if (options_.replay_command) return options_.replay_command(file);
  const std::string& flags = options_.replay_flags;
  return fmt::format("quantfuzz {} {}{}{}", command, flags, flags.empty() ? "" : " ",
                     shell_path(file.string()));
}

std::chrono::duration<double> Triage::time_left(Judge& judge) const {
  constexpr int kRestartsToFinish = 3;
  if (!options_.seconds) return std::chrono::duration<double>::max();
  const double overrun = std::clamp(*options_.seconds, 5.0, 30.0);
  return std::chrono::duration<double>(*options_.seconds + overrun - stopwatch_.seconds()) -
         kRestartsToFinish * judge.runner().warm_up();
}

bool Triage::has_time_for(int calls, Judge& judge) const {
  return calls * judge.runner().quickest_call() <
         std::max(time_left(judge), std::chrono::duration<double>(2));
}

std::optional<Reproducer> Triage::after_history(const FailingCase& failing, Case input,
                                                std::span<const Case> history) const {
  constexpr int kTriedEvenIfLate = 2;
  int tried = 0;
  for (std::vector<Case>& calls : likely_histories(input, history)) {
    if (tried++ >= kTriedEvenIfLate && time_left(*failing.judge).count() <= 0) break;
    input.earlier = std::move(calls);
    if (auto again = fails_fresh(*failing.judge, input, failing.recipe, FailureKind::history, 3))
      return Reproducer{input, std::move(*again)};
  }
  return std::nullopt;
}

Reproducer Triage::reproduce(const FailingCase& failing) const {
  Case input = failing.input;
  if (failing.failure.kind != FailureKind::nondeterministic) {
    if (auto again = fails_fresh(*failing.judge, input, failing.recipe, failing.failure.kind, 2))
      return {input, std::move(*again)};
  }
  if (auto found = after_history(failing, input, failing.history)) return *found;
  // A fuzzer calls the kernel once for each case, and the judge calls it again at the other guard page. If
  // that hides the fault, these placements put the second call of each earlier case where the fuzzer's call
  // was.
  std::vector<Case> mirrored(failing.history.begin(), failing.history.end());
  for (Case& earlier : mirrored)
    earlier.placement = {.at_start = !earlier.placement.at_start, .views = earlier.placement.views};
  input.placement.gaps = {};
  if (time_left(*failing.judge).count() > 0) {
    if (auto found = after_history(failing, input, mirrored)) return *found;
  }
  Reproducer flaky{failing.input, failing.failure};
  flaky.failure.kind = FailureKind::nondeterministic;
  return flaky;
}

Finding* Triage::seen_before(const FailingCase& failing) {
  const std::string key = finding_key(*failing.input.op, failing.failure.kind);
  if (Finding* finding = report_.find(key, owner_of(failing))) return finding;
  // This kind of failure may have reproduced as another kind. Reproducing is slow, so redo it only on the
  // 2nd, 4th, 8th... hit: often enough to notice a second bug with the same symptom.
  Alias& alias = aliases_[{key, owner_of(failing)}];
  const bool has_time = failing.judge == nullptr || time_left(*failing.judge).count() > 0;
  return (std::has_single_bit(++alias.hits) && has_time) || !failing.file.empty()
             ? nullptr
             : report_.find(alias.key, owner_of(failing));
}

Finding& Triage::add(const FailingCase& failing) {
  const Operator& op = *failing.input.op;
  Finding* finding = seen_before(failing);
  if (finding == nullptr) {
    const bool live = failing.judge != nullptr && failing.file.empty();
    const Reproducer original = live && failing.input.x().count() <= kMaxElementsCalledAgain
                                    ? reproduce(failing)
                                    : Reproducer{failing.input, failing.failure};
    finding = report_.find(finding_key(op, FailureKind::history), owner_of(failing));
    if (finding == nullptr || !needs_lost_history(failing, original, finding->failure))
      finding = report_.find(finding_key(op, original.failure.kind), owner_of(failing));
    if (finding == nullptr) finding = &create(failing, original);
    aliases_[{finding_key(op, failing.failure.kind), owner_of(failing)}].key = finding->key;
    // Restart the worker, since the calls made here are missing from the history that the caller records.
    if (failing.judge != nullptr) failing.judge->runner().executor().restart();
  }
  finding->add_other_file(failing.file);
  // A fuzzer's cases derive from each other, and so share traits that the fault does not need.
  if (failing.from_fuzzer) return *finding;
  ++finding->count;
  if (failing.dumped == nullptr && failing.file.empty()) sightings_[finding->own_key()].add(failing);
  return *finding;
}

Finding& Triage::create(const FailingCase& failing, const Reproducer& original) {
  const bool live = failing.judge != nullptr && failing.file.empty();
  ShrinkBudget budget;
  if (live) budget.time = std::min(budget.time, time_left(*failing.judge));
  const bool shrinks = options_.shrink && original.input.x().count() <= kMaxElementsCalledAgain;
  const Reproducer small =
      live && shrinks ? shrink(*failing.judge, original, failing.recipe, budget) : original;
  Finding& finding =
      report_.findings.emplace_back(Finding{.key = finding_key(*small.input.op, small.failure.kind),
                                            .input = small.input,
                                            .failure = small.failure,
                                            .recipe = failing.recipe,
                                            .original_shape = original.input.x().shape(),
                                            .original_map = original.failure.map,
                                            .count = 0,
                                            .shrink_cut_short = small.cut_short,
                                            .file = failing.file,
                                            .given_file = failing.file});
  if (const std::string owner = owner_of(failing); !owner.empty()) finding.owners = {owner};
  // Explaining makes dozens of calls, which would take minutes on a large case that is not shrunk.
  constexpr std::int64_t kMaxAskedElements = 1 << 16;
  const bool asks = shrinks && failing.judge != nullptr && has_time_for(40, *failing.judge) &&
                    (live || small.input.x().count() <= kMaxAskedElements);
  // A failure keeps no large outputs, but a dump's are at hand, and they tell likely causes from others.
  Reproducer evidence = original;
  if (failing.dumped != nullptr) evidence.failure.outputs = *failing.dumped;
  explain(finding, evidence, asks ? failing.judge : nullptr);
  if (asks && live && !interrupted()) finding.accompanying = accompanying_kinds(finding, *failing.judge);

  const std::string& subject = finding.failure.subject;
  if (live) {
    save(finding, case_file_of(finding, failing.judge->subject()), "replay");
    if (options_.on_finding) options_.on_finding(finding);
  } else if (failing.dumped == nullptr) {
    if (!finding.file.empty()) finding.replay_command = command_text("replay", finding.file);
  } else if (finding.failure.mismatch) {
    std::optional<CaseFile> cut =
        cut_down(finding.input, *failing.dumped, finding.recipe, *finding.failure.mismatch);
    if (!cut || (!finding.file.empty() && cut->input.x().count() >= finding.input.x().count()))
      return finding;
    cut->note =
        fmt::format("{}, cut from shape {} of {}", finding.key, shape_text(finding.original_shape), subject);
    save(finding, std::move(*cut), "verify");
  }
  return finding;
}

CaseFile Triage::case_file_of(const Finding& finding, const Subject& subject) const {
  CaseFile file = with_expectation(finding.input, finding.recipe,
                                   FindingOrigin{finding.key, finding.failure.subject}.text());
  file.impose_recipe = options_.impose_recipe;
  file.supports = options_.supports.empty() ? subject.supports.storage().terms() : options_.supports;
  // A difference between two kernels has no right answer.
  if (!finding.failure.against.empty())
    file = {.input = file.input, .note = file.note, .supports = file.supports};
  file.sanitize = finding.failure.from_sanitizer;
  return file;
}

void Triage::save_hazards(const Subject& subject) {
  for (Finding& hazard : report_.hazards) {
    if (options_.saves_hazards && hazard.file.empty())
      save(hazard, case_file_of(hazard, subject), "replay --strict");
  }
}

void Triage::save(Finding& finding, CaseFile file, std::string_view command) {
  if (options_.findings_folder.empty()) return;
  file.note += ": " + finding.lines.front();
  const std::string text = case_file_text(file);
  const auto path =
      options_.findings_folder / fmt::format("{}-{}-{:04x}.json", file.input.op->name,
                                             name(finding.failure.kind), stable_hash(text) >> 16);
  try {
    write_file_atomically(path, text);
    finding.file = path;
    finding.replay_command = command_text(command, path);
  } catch (const InputError& error) {
    report_.errors.emplace_back(error.what());
  }
}

void Triage::Sightings::add(const FailingCase& failing) {
  constexpr std::size_t kMaxSamples = 32;
  constexpr std::int64_t kMaxElements = 4096;
  traits.add(failing.input, failing.recipe, failing.failure);
  if (failing.failure.is_wrong_value() && samples.size() < kMaxSamples &&
      failing.input.x().count() <= kMaxElements)
    samples.push_back({failing.input, failing.failure});
}

void Triage::fold() {
  const std::span findings = std::span(report_.findings).subspan(first_);
  for (Finding& finding : findings) {
    if (const auto seen = sightings_.extract(finding.own_key())) {
      drop_refuted_causes(finding, seen.mapped().samples);
      seen.mapped().traits.add(finding.input, finding.recipe, finding.failure);
      finding.seen_only = seen.mapped().traits.text();
      if (finding.condition.ends_with(finding.seen_only)) finding.seen_only.clear();
    }
  }
  fold_findings(report_.findings, first_);
  for (Finding& finding : std::span(report_.findings).subspan(first_)) {
    const std::string line = "seen only where " + finding.seen_only;
    if (!finding.seen_only.empty() && !contains(finding.lines, line)) finding.lines.push_back(line);
  }
}

}  // namespace quantfuzz::harness
