#include "harness/check/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/interrupt.h"
#include "harness/generate/case_stream.h"
#include "harness/identify/other_recipe.h"

namespace quantfuzz::harness {
namespace {

std::string why_nothing_was_proved(const Summary& summary) {
  if (summary.cases.passed + summary.cases.skipped == 0)
    return "no case fits both what the kernel supports and what was asked for";
  if (summary.elements.checked > 0) return "every element was saturated";
  return summary.elements.unspecified > 0 ? "the recipe specifies none of the elements"
                                          : "every case with elements was skipped";
}

// The first `count` cases of a check, again.
CaseSource same_cases(const Subject& subject, const CheckOptions& options, std::int64_t count) {
  return [stream = std::make_shared<CaseStream>(subject, options.seed, options.sizes), count]() mutable {
    if (count-- <= 0) return std::optional<Case>();
    std::optional<Case> input = stream->next_directed();
    return input ? input : stream->next_generated();
  };
}

// Findings from `first` on that have one likely cause become one: the kind that it showed as most often.
void fold_by_cause(std::vector<Finding>& findings, std::size_t first) {
  for (std::size_t place = first; place < findings.size(); ++place) {
    Finding& kept = findings[place];
    const auto has_its_cause = [&](const Finding& each) {
      return !kept.fits.empty() && !each.fits.empty() && each.fits.front() == kept.fits.front();
    };
    const std::span later = std::span(findings).subspan(place + 1);
    for (Finding& other : later) {
      if (has_its_cause(other) && other.count > kept.count) std::swap(kept, other);
    }
    for (const Finding& other : later) {
      if (!has_its_cause(other)) continue;
      kept.count += other.count;
      kept.other_keys.push_back(other.key);
      kept.lines.push_back(fmt::format("the same cause shows as {}: {}", other.key, other.lines.front()));
      if (!other.file.empty()) kept.other_files.push_back(other.file);
    }
    findings.erase(std::remove_if(findings.end() - std::ssize(later), findings.end(), has_its_cause),
                   findings.end());
  }
}

}  // namespace

void check(Subject subject, const CheckOptions& options, Report& report) {
  const auto start = std::chrono::steady_clock::now();
  CaseStream stream(subject, options.seed, options.sizes);
  CaseLoop loop(std::move(subject), options.run, report);
  std::int64_t generated = 0;
  const auto share_done = [&] {
    if (options.seconds)
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
             *options.seconds;
    return 0.7 * stream.directed_share_done() +
           0.3 * static_cast<double>(generated) /
               static_cast<double>(std::max<std::int64_t>(options.generated_cases, 1));
  };
  TimelinePoint last;
  const std::size_t earlier_findings = report.findings.size();
  try {
    do {
      throw_if_interrupted();
      std::optional<Case> input = stream.next_directed();
      if (!input && (options.seconds || generated++ < options.generated_cases))
        input = stream.next_generated();
      if (!input) break;
      loop.submit(*input);
      // Only where a count moves, so that a long run's timeline stays short.
      if (TimelinePoint point = loop.now();
          point.reached != last.reached || point.findings != last.findings) {
        report.timeline.push_back(point);
        last = std::move(point);
      }
      if (options.on_progress) options.on_progress(loop.cases(), std::min(share_done(), 1.0));
    } while (!(options.seconds && share_done() >= 1) &&
             !(options.stop_at_first_finding && loop.cases().failed > 0));
    fold_by_cause(report.findings, earlier_findings);
    if (!options.stop_at_first_finding) {
      const auto [passed, failed, skipped] = loop.cases();
      note_other_recipe(loop.judge().runner(), std::span(report.findings).subspan(earlier_findings),
                        options.seed, [&, count = passed + failed + skipped] {
                          return same_cases(loop.judge().subject(), options, count);
                        });
    }
  } catch (const Interrupted&) {
    report.interrupted = true;
  }

  report.timeline.push_back(loop.now());
  Summary& summary = report.summaries.emplace_back(loop.summary());
  summary.directed_share = stream.directed_share_done();
  if (summary.cases.failed == 0 && summary.elements.checked == summary.elements.saturated &&
      !report.interrupted) {
    report.errors.push_back(
        fmt::format("{}: nothing was checked: {}", summary.op, why_nothing_was_proved(summary)));
  }
}

}  // namespace quantfuzz::harness
