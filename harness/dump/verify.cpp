#include "harness/dump/verify.h"

#include <fmt/format.h>

#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"
#include "harness/case/spelling.h"
#include "harness/dump/lost_cases.h"
#include "harness/dump/other_layout.h"
#include "harness/dump/recorded_calls.h"
#include "harness/finding/conclusion.h"
#include "harness/judge/compare.h"
#include "harness/judge/hazards.h"
#include "harness/triage/hazard_log.h"
#include "harness/triage/triage.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

// Cases up to this size are judged entirely by the oracle's slower, exact tier.
constexpr std::int64_t kExactElements = 1 << 12;
// The search for hazards takes as long again as the comparison.
constexpr std::int64_t kMaxElementsWithHazards = 1 << 24;

class Verifier {
 public:
  Verifier(const VerifyOptions& options, Report& report)
      : options_(options), report_(report), triage_({.findings_folder = options.findings_folder}, report) {}

  // `path` is empty for a dump that did not come from a case file.
  void judge(const Dump& dump, const fs::path& path, const std::function<void(double)>& on_progress) {
    const Stopwatch stopwatch;
    const Case& input = dump.file.input;
    const Recipe recipe = options_.recipe.value_or(dump.file.recipe.value_or(Recipe{}));
    Part& part = part_for(*input.op, recipe);
    if (!dump.file.outputs) {
      ++part.summary.cases.skipped;
      part.summary.declines.cases += dump.unsupported ? 1 : 0;
      return;
    }
    if (!dump.stale_status.empty())
      report_.warnings.push_back(
          fmt::format("{} is older than the outputs, and was passed over", dump.stale_status.string()));
    CompareOptions compare{input.x().count() <= kExactElements ? Tier::exact : Tier::fast};
    compare.progress = [&](std::int64_t done) { on_progress(ratio(done, input.x().count())); };
    const std::string subject = path.empty() ? "dump" : path.string();
    const Verdict verdict = dump.reason_given
                                ? judge_outcome(input, recipe, *dump.file.outputs, subject, compare)
                                : judge_bare_refusal(input, subject);
    part.summary.cases.add(verdict);
    part.summary.elements += verdict.tally;
    if (!verdict.skipped) part.reach.add(input, verdict.features);
    part.saw_invalid |= verdict.features.refusal != Reason::ok;
    if (verdict.features.refusal == Reason::ok && dump.file.outputs->trap == Reason::ok)
      part.recorded.add(dump.file, path, !verdict.failures.empty());
    if (verdict.failures.empty() && verdict.features.refusal == Reason::ok &&
        input.x().count() <= kMaxElementsWithHazards) {
      for (Failure& hazard : find_hazards(input, recipe, dump.file.outputs->outputs)) {
        hazard.subject = subject;
        log_hazard(report_, input, hazard, dump.file.outputs->outputs, recipe, nullptr);
      }
    }
    // Trying other layouts copies the tensors, so only the dump that opens a finding is tried.
    std::optional<std::optional<Cause>> other_layout;
    for (const Failure& failure : verdict.failures) {
      Finding& finding =
          triage_.add({input, failure, recipe, nullptr, {}, path, &dump.file.outputs->outputs});
      if (finding.count > 1 || !failure.mismatch || failure.map.total < 2) continue;
      if (!other_layout) other_layout = find_other_layout(dump.file, recipe);
      if (*other_layout) finding.causes = {**other_layout};
    }
    part.summary.seconds += stopwatch.seconds();
  }

  void finish() {
    for (const Part& part : parts_) name_other_recipe(part);
    triage_.fold();
    // Folding adds up counts, but a dump that fails in two of the folded ways is still one dump.
    for (Finding& each : report_.findings)
      each.count = std::min(each.count, 1 + std::ssize(each.other_files));
    for (Part& part : parts_) {
      part.summary.reach = part.reach.rows(
          {.op = part.op, .validation = part.saw_invalid ? Validation::refuses : Validation::none});
      if (const std::int64_t declined = part.summary.declines.cases; declined > 0) {
        report_.warnings.push_back(
            fmt::format("{}: {} of {} cases were declined as unsupported. Narrow them with `gen --only`",
                        part.summary.op, declined, part.summary.cases.all()));
      }
      if (const Tally& elements = part.summary.elements;
          elements.checked > 0 && elements.saturated == elements.checked) {
        report_.warnings.push_back(
            fmt::format("{}: every element was saturated, so no rounding was checked. Is the scale right?",
                        part.summary.op));
      }
      report_.summaries.push_back(std::move(part.summary));
    }
    require_a_checked_file(report_, /*empty_cases_count=*/false);
  }

 private:
  struct Part {
    const Operator* op;
    Summary summary;
    Recipe recipe;
    Reach reach;
    RecordedCalls recorded;
    bool saw_invalid = false;
  };

  Part& part_for(const Operator& op, const Recipe& recipe) {
    for (Part& part : parts_) {
      if (part.op == &op && part.recipe == recipe) return part;
    }
    return parts_.emplace_back(
        Part{&op, {.op = std::string(op.name), .targets = {"dump"}, .recipe = recipe.name}, recipe});
  }

  void name_other_recipe(const Part& part) {
    std::vector<Finding*> wrong_values;
    for (Finding& finding : report_.findings) {
      if (finding.failure.mismatch && finding.input.op == part.op && finding.recipe == part.recipe)
        wrong_values.push_back(&finding);
    }
    if (wrong_values.empty() || report_.interrupted) return;
    try {
      if (const std::optional<OtherRecipe> other = part.recorded.other_recipe(part.recipe)) {
        for (Finding* finding : wrong_values) finding->causes.insert(finding->causes.begin(), other->cause);
      }
    } catch (const InputError& error) {
      report_.errors.emplace_back(error.what());
    } catch (const Interrupted&) {
      report_.interrupted = true;
    }
  }

  static Verdict judge_bare_refusal(const Case& input, const std::string& subject) {
    Verdict verdict;
    const Refusal refusal = validate(input);
    verdict.features.note_case(input, refusal);
    if (!refusal) verdict.add({FailureKind::false_trap, subject, "expected success, got a refusal"});
    return verdict;
  }

  const VerifyOptions& options_;
  Report& report_;
  Triage triage_;
  std::vector<Part> parts_;
};

void require_valid_dump(const Case& input, const Outcome& outcome) {
  if (outcome.trap != Reason::ok) return;
  if (const Refusal refusal = validate(input); refusal.reason == Reason::invalid_argument)
    throw InputError("invalid_argument: {}", refusal.message);
  for (const TensorSpec& output : input.op->outputs) {
    const auto spec = result_type(input, output);
    const auto& tensor = outcome.outputs[output];
    if (!spec && tensor) throw InputError("{} has no output {}", input.op->name, output.name);
    if (spec && !tensor) throw InputError("the output {} is missing", output.name);
    if (spec && (tensor->dtype() != spec->dtype || tensor->shape() != spec->shape)) {
      throw InputError("the output {} is {} {}, and must be {} {}", output.name, name(tensor->dtype()),
                       shape_text(tensor->shape()), name(spec->dtype), shape_text(spec->shape));
    }
  }
}

// The case files under `paths`. Findings saved by an earlier run are skipped, unless `paths` names them.
std::vector<fs::path> find_dumps(std::span<const fs::path> paths, const fs::path& findings_folder) {
  const auto among_findings = [&](const fs::path& folder) {
    std::error_code ignored;
    return fs::equivalent(folder, findings_folder, ignored);
  };
  std::vector<fs::path> dumps;
  for (const fs::path& path : paths) {
    for (fs::path& file : find_case_files({&path, 1})) {
      if (file == path || among_findings(path) || !among_findings(file.parent_path()))
        dumps.push_back(std::move(file));
    }
  }
  return dumps;
}

std::string what_is_missing(const Dump& dump) {
  if (dump.missing.empty()) return "has no \"outputs\" to verify; `replay` runs a kernel on a case";
  return "missing output " +
         joined(dump.missing, " and ", [](const fs::path& path) { return path.string(); });
}

}  // namespace

void verify(std::span<const fs::path> paths, const VerifyOptions& options, Report& report) {
  const std::vector<fs::path> files = find_dumps(paths, options.findings_folder);
  for (const fs::path& path : paths) std::ranges::copy(lost_cases(path), std::back_inserter(report.errors));
  Verifier verifier(options, report);
  for_each_file(files, report, [&](std::size_t i) {
    const auto& show = options.on_progress;
    const auto show_verify = [&](double share) {
      show("verify", (static_cast<double>(i) + share) / static_cast<double>(files.size()));
    };
    const Dump dump = read_dump(
        files[i], {.recipe = options.recipe, .on_progress = [&](double share) { show("convert", share); }});
    if (!dump.file.outputs && !dump.unsupported)
      report.errors.push_back(fmt::format("{}: {}", files[i].string(), what_is_missing(dump)));
    verifier.judge(dump, files[i], show_verify);
    show_verify(1);
  });
  verifier.finish();
}

void verify(const CaseFile& file, const VerifyOptions& options, Report& report) {
  require_valid_dump(file.input, file.outputs.value());
  Verifier verifier(options, report);
  try {
    verifier.judge({file}, {}, [&](double share) { options.on_progress("verify", share); });
  } catch (const Interrupted&) {
    report.interrupted = true;
  }
  verifier.finish();
}

}  // namespace quantfuzz::harness
