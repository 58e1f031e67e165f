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

// Regenerates the first `count` cases that check() ran with these options.
CaseSource same_cases(const Subject& subject, const CheckOptions& options, std::int64_t count) {
  return [stream = std::make_shared<CaseStream>(subject, options.seed, options.sizes), count]() mutable {
    if (count-- <= 0) return std::optional<Case>();
    std::optional<Case> input = stream->next_directed();
    return input ? input : stream->next_generated();
  };
}

}  // namespace

void check(Subject subject, const CheckOptions& options, Report& report) {
  const Stopwatch stopwatch;
  CaseStream stream(subject, options.seed, options.sizes);
  CaseLoop loop(std::move(subject), options.run, report);
  std::int64_t generated = 0;
  const auto share_done = [&] {
    if (options.seconds) return stopwatch.seconds() / *options.seconds;
    return 0.7 * stream.directed_share_done() +
           0.3 * static_cast<double>(generated) /
               static_cast<double>(std::max<std::int64_t>(options.generated_cases, 1));
  };
  WorkTiles work_tiles;
  TimelinePoint last;
  const std::size_t earlier_findings = report.findings.size();
  try {
    do {
      throw_if_interrupted();
      std::optional<Case> input = stream.next_directed();
      if (!input) input = stream.next_at_work_tiles(work_tiles);
      if (!input && (options.seconds || generated++ < options.generated_cases))
        input = stream.next_generated();
      if (!input) break;
      const WorkSplit split = loop.submit(*input).split;
      work_tiles.note(*input, split.tile_rows, split.tile_columns);
      // Record a point only when coverage or the number of findings changes, to keep the timeline short.
      if (TimelinePoint point = loop.now();
          point.reached != last.reached || point.findings != last.findings) {
        report.timeline.push_back(point);
        last = std::move(point);
      }
      if (options.on_progress) options.on_progress(loop.cases(), std::min(share_done(), 1.0));
    } while (!(options.seconds && share_done() >= 1) &&
             !(options.stop_at_first_finding && loop.cases().failed > 0));
    loop.triage().fold();
    if (!options.stop_at_first_finding) {
      note_other_recipe(loop.judge().runner(), std::span(report.findings).subspan(earlier_findings),
                        options.seed,
                        [&] { return same_cases(loop.judge().subject(), options, loop.cases().all()); });
    }
  } catch (const Interrupted&) {
    report.interrupted = true;
  }

  report.timeline.push_back(loop.now());
  Summary& summary = loop.finish();
  summary.directed_share = stream.directed_share_done();
  if (summary.cases.failed == 0 && summary.elements.checked == summary.elements.saturated &&
      !report.interrupted) {
    report.errors.push_back(
        fmt::format("{}: nothing was checked: {}", summary.label(), why_nothing_was_proved(summary)));
  }
}

}  // namespace quantfuzz::harness
