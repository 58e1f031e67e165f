#include "harness/triage/case_loop.h"

#include <algorithm>
#include <bit>

namespace quantfuzz::harness {

CaseLoop::CaseLoop(Subject subject, RunOptions options, Report& report)
    : options_(std::move(options)), judge_(std::move(subject), options_.judge), report_(report) {
  summary_.op = judge_.subject().op->name;
  summary_.recipe = judge_.subject().recipe.name;
  for (const Subject::Variant& variant : judge_.subject().variants) summary_.targets.push_back(variant.name);
}

void CaseLoop::count(const Case& input, const Verdict& verdict) {
  summary_.cases.add(verdict);
  summary_.elements += verdict.tally;
  if (!verdict.skipped) reach_.add(input, verdict.features);
}

Verdict CaseLoop::submit(const Case& input) {
  if (judge_.runner().fresh()) history_.clear();
  Verdict verdict = judge_.judge(input);
  count(input, verdict);
  for (const Failure& failure : verdict.failures) record(input, failure);
  remember(input);
  return verdict;
}

void CaseLoop::remember(const Case& input) {
  constexpr std::size_t kMaxRemembered = 16;
  if (history_.size() == kMaxRemembered) history_.erase(history_.begin() + 1);
  history_.push_back(input);
}

void CaseLoop::record(const Case& input, const Failure& failure) {
  if (Finding* known = report_.find(finding_key(*input.op, failure.kind))) {
    ++known->count;
    return;
  }
  // An alias is looked at again ever more rarely, in case a second fault hides behind it.
  Alias& alias = aliases_[failure.kind];
  if (!std::has_single_bit(static_cast<std::uint64_t>(++alias.count)) && report_.find(alias.key) != nullptr) {
    ++report_.find(alias.key)->count;
    return;
  }
  const Recipe& recipe = judge_.subject().recipe;
  const Reproducer reproducer =
      reproduce(judge_, input, failure, recipe, std::vector(history_.begin(), history_.end()));
  alias.key = finding_key(*input.op, reproducer.failure.kind);
  if (Finding* known = report_.find(alias.key)) {
    ++known->count;
  } else {
    Finding& finding = report_.findings.emplace_back(
        options_.shrink ? shrunk_finding(judge_, reproducer, recipe)
                        : plain_finding(reproducer.input, reproducer.failure, recipe));
    try {
      if (!options_.findings_folder.empty()) save_finding(finding, options_.findings_folder, options_.replay);
    } catch (const InputError& error) {
      report_.errors.emplace_back(error.what());
    }
    if (options_.on_finding) options_.on_finding(finding);
  }
  // Triage made calls that the history does not hold.
  judge_.runner().restart();
}

TimelinePoint CaseLoop::now() const {
  const Operator* op = judge_.subject().op;
  return {.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
          .op = summary_.op,
          .cases = summary_.cases.passed + summary_.cases.failed,
          .reached = reach_.reached(*op),
          .findings = std::count_if(report_.findings.begin(), report_.findings.end(),
                                    [&](const Finding& each) { return each.input.op == op; })};
}

Summary CaseLoop::summary() const {
  Summary summary = summary_;
  summary.reach = reach_.rows(judge_.subject());
  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  return summary;
}

}  // namespace quantfuzz::harness
