#include "harness/triage/case_loop.h"

#include <algorithm>

#include "harness/triage/hazard_log.h"

namespace quantfuzz::harness {

CaseLoop::CaseLoop(Subject subject, const RunOptions& options, Report& report)
    : judge_(std::move(subject), options.judge),
      triage_(options, report),
      report_(report),
      summary_(empty_summary(judge_.subject())) {}

void CaseLoop::count(const Case& input, const Verdict& verdict) {
  summary_.cases.add(verdict);
  summary_.elements += verdict.tally;
  if (!verdict.skipped) reach_.add(input, verdict.features);
  for (const Failure& hazard : verdict.hazards)
    log_hazard(report_, input, hazard, hazard.outputs, judge_.subject().recipe, &judge_.subject());
  if (verdict.split.tiling_key) tiling_keys_.add(*verdict.split.tiling_key);
}

Verdict CaseLoop::submit(const Case& input, bool once) {
  if (judge_.runner().executor().fresh()) {
    history_.clear();
    firsts_ = 0;
  }
  return submit(input, once ? judge_.judge_once(input) : judge_.judge(input));
}

Verdict CaseLoop::submit(const Case& input, Verdict verdict) {
  count(input, verdict);
  for (const Failure& failure : verdict.failures)
    triage_.add({input, failure, judge_.subject().recipe, &judge_, history_});
  declines_.note(judge_.runner(), input, verdict);
  if (!verdict.declined || history_.empty()) remember(input);
  return verdict;
}

void CaseLoop::remember(const Case& input) {
  constexpr std::size_t kLatest = 16;
  history_.push_back(input);
  if (history_.size() - firsts_ < kLatest) return;
  const auto oldest = history_.begin() + static_cast<std::ptrdiff_t>(firsts_);
  const auto is_like_it = [&](const Case& first) {
    return have_same_dtypes(first, *oldest) && has_work(first);
  };
  if (firsts_ == 0 || (std::none_of(history_.begin(), oldest, is_like_it) && has_work(*oldest))) {
    ++firsts_;
  } else {
    history_.erase(oldest);
  }
}

TimelinePoint CaseLoop::now() const {
  const Operator& op = *judge_.subject().op;
  return {stopwatch_.seconds(), summary_.op, summary_.cases.judged(), reach_.reached(op),
          report_.findings_of(op.name)};
}

Summary& CaseLoop::finish() {
  triage_.fold();
  triage_.save_hazards(judge_.subject());
  const std::pair<std::string, std::string> fact("not checked", judge_.runner().executor().not_checked());
  if (!fact.second.empty() && std::ranges::count(report_.facts, fact) == 0) report_.facts.push_back(fact);
  summary_.declines = declines_.summary();
  summary_.reach = reach_.rows(judge_.subject());
  if (summary_.declines.cases > 0)
    limit_claims(summary_.reach, judge_.subject().narrowed(summary_.declines.takes_only.view()));
  tiling_keys_.append_to(summary_.reach);
  summary_.seconds = stopwatch_.seconds();
  return report_.summaries.emplace_back(summary_);
}

}  // namespace quantfuzz::harness
