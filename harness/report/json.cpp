#include "harness/report/formats.h"

#include "harness/files/case_file.h"
#include "harness/files/json_field.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxValuesInReport = 1024;

Json counts_json(const CaseCounts& counts) {
  return {{"passed", counts.passed}, {"failed", counts.failed}, {"skipped", counts.skipped}};
}

Json summary_json(const Summary& summary) {
  Json json = {{"op", summary.op}, {"targets", summary.targets}, {"recipe", summary.recipe}};
  if (!summary.title.empty()) json["title"] = summary.title;
  json.update(counts_json(summary.cases));
  const Tally& tally = summary.elements;
  json["elements"] = {{"checked", tally.checked},
                      {"saturated", tally.saturated},
                      {"tolerated", tally.tolerated},
                      {"open", tally.open},
                      {"unspecified", tally.unspecified}};
  if (tally.unjudged > 0) json["elements"]["unjudged"] = tally.unjudged;
  if (tally.differing > 0) json["elements"]["differing"] = tally.differing;
  json["seconds"] = summary.seconds;
  if (summary.directed_share) json["directed_share"] = *summary.directed_share;
  if (const Declines& declines = summary.declines; declines.cases > 0) {
    json["declined"] = {{"cases", declines.cases},
                        {"takes_only", declines.takes_only.view()},
                        {"message", declines.message.view()},
                        {"by_value", declines.by_value},
                        {"values", declines.values.view()},
                        {"value_message", declines.value_message.view()}};
  }
  if (!summary.not_run.empty()) json["not_run"] = summary.not_run;
  json["not_reached"] = not_reached(summary);
  json["reach"] = Json::object();
  for (const Reach::Row& row : summary.reach) json["reach"][row.group][row.name] = row.cases;
  return json;
}

Json finding_json(const Finding& finding) {
  Json json = {{"key", finding.key},
               {"op", finding.input.op->name},
               {"kind", name(finding.failure.kind)},
               {"target", finding.failure.subject},
               {"recipe", finding.recipe.name},
               {"known", finding.known},
               {"count", finding.count},
               {"shape", finding.input.x().shape()},
               {"original_shape", finding.original_shape},
               {"lines", finding.lines},
               {"fits", Json::array()}};
  for (const Cause& cause : finding.causes) json["fits"].push_back(cause.text);
  for (const Cause& cause : finding.causes) {
    if (cause.confirmed && cause.has_key)
      json["causes"].push_back(fmt::format("{}/{}", finding.input.op->name, cause.id));
  }
  if (!finding.condition.empty()) json["condition"] = finding.condition;
  if (!finding.seen_only.empty()) json["seen_only"] = finding.seen_only;
  if (!finding.owners.empty()) json["targets"] = finding.owners;
  if (!finding.failure.against.empty()) json["against"] = finding.failure.against;
  if (!finding.shrink_cut_short.empty()) json["shrink_cut_short"] = finding.shrink_cut_short;
  if (const ErrorMap& map = finding.original_map; map.total > 0) {
    json["map"] = {{"shape", map.shape},
                   {"wrong", map.total},
                   {"rows", map.rows},
                   {"columns", map.columns},
                   {"cells", map.cells}};
  }
  if (!finding.file.empty()) json["file"] = finding.file.string();
  if (!finding.replay_command.empty()) json["replay"] = finding.replay_command;
  if (!finding.other_keys.empty()) json["other_keys"] = finding.other_keys;
  for (const auto& file : finding.other_files) json["other_files"].push_back(file.string());
  return json;
}

}  // namespace

std::string report_json(const Report& report) {
  Json json = {{"command", report.command}, {"ok", report.exit_status() == 0}};
  json.update(counts_json(report.totals()));
  if (report.seed) json["seed"] = *report.seed;
  json["interrupted"] = report.interrupted;
  json["errors"] = report.errors;
  json["warnings"] = report.warnings;
  json["findings"] = Json::array();
  for (const Finding& finding : report.findings) json["findings"].push_back(finding_json(finding));
  json["hazards"] = Json::array();
  for (const Finding& hazard : report.hazards) {
    Json each = finding_json(hazard);
    if (hazard.input.x().period() <= kMaxValuesInReport)
      each["case"] = Json::parse(case_file_text({.input = hazard.input, .recipe = hazard.recipe}));
    json["hazards"].push_back(std::move(each));
  }
  json["operators"] = Json::array();
  for (const Summary& summary : report.summaries) json["operators"].push_back(summary_json(summary));
  for (const auto& [label, value] : report.facts) json["facts"][label] = value;
  if (!report.timeline.empty()) json["timeline_unit"] = report.timeline_unit;
  for (const TimelinePoint& point : report.timeline) {
    json["timeline"].push_back({{"op", point.op},
                                {"seconds", point.seconds},
                                {"cases", point.cases},
                                {"reached", point.reached},
                                {"findings", point.findings}});
  }
  return format_json(json);
}

}  // namespace quantfuzz::harness
