#include "harness/triage/hazard_log.h"

#include "harness/explain/explain.h"
#include "harness/judge/hazards.h"
#include "harness/shrink/cut.h"

namespace quantfuzz::harness {

void log_hazard(Report& report, const Case& input, const Failure& hazard, const Outputs& outputs,
                const Recipe& recipe, const Subject* subject) {
  Finding found{.key = finding_key(*input.op, hazard.kind),
                .input = input,
                .failure = hazard,
                .recipe = recipe,
                .original_shape = input.x().shape(),
                .known = true};
  if (subject != nullptr && !subject->owner.empty()) found.owners = {subject->owner};
  const auto listed = std::ranges::find(report.hazards, found.own_key(), &Finding::own_key);
  if (listed != report.hazards.end()) {
    found.count = ++listed->count;
    if (input.x().count() >= element_count(listed->original_shape)) return;
  }
  if (auto cut = cut_out(input, outputs, recipe, *hazard.mismatch);
      cut && (subject == nullptr || subject->takes(cut->input))) {
    const std::vector<Failure> again = find_hazards(cut->input, recipe, cut->outputs->outputs);
    if (const Failure* same = find_by(again, hazard.kind, &Failure::kind)) {
      found.input = std::move(cut->input);
      found.failure.detail = same->detail;
    }
  }
  found.failure = {hazard.kind, hazard.subject, found.failure.detail};
  explain(found, {input, found.failure}, nullptr);
  if (listed == report.hazards.end()) {
    report.hazards.push_back(std::move(found));
  } else if (found.input.x().count() <= listed->input.x().count()) {
    *listed = std::move(found);
  }
}

}  // namespace quantfuzz::harness
