#include <fmt/format.h>

#include "harness/check/check.h"
#include "harness/cli/known_flag.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/explain/known_keys.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

class CheckCommand : public Command {
 public:
  void declare(Flags& flags) override {
    subject_.declare(flags);
    subject_.declare_against(flags);
    flags.add("--seed", "N", seed_, 0, INT64_MAX, "Seed of the generated cases");
    flags.add_seconds("--seconds", seconds_, "Run this long in all. Without it, a fixed set of cases runs");
    flags.add("--max-calls", "N", max_calls_, 1, INT64_MAX / 2,
              "Call each kernel this often, the strongest cases first; shrinking is extra");
    flags.add("--sizes", "TIER", sizes_,
              "small; large, past 65,536 rows and 2^20 columns; or huge, past 2^31 elements");
    flags.add("--jobs", "N", jobs_, 1, 256, "Processes that call the kernel at once");
    flags.add("--findings", "DIR", findings_, "Where shrunk cases are saved");
    declare_known(flags, known_);
    report_.declare_strict(flags);
    report_.declare(flags);
  }

  int run() override {
    Report report{.command = "check", .seed = seed_};
    std::vector<Subject> subjects = subject_.subjects_with_cases(report);
    report_.rules.known = known_keys(known_, /*takes_causes=*/true);
    CheckOptions options{
        .run = subject_.run_options(),
        .seed = *report.seed,
        .sizes = static_cast<Sizes>(parse_choice("--sizes", sizes_, {"small", "large", "huge"})),
        .jobs = static_cast<int>(jobs_)};
    options.run.judge.known_cause = known_causes(report_.rules.known);
    if (max_calls_ > 0) options.max_calls = max_calls_;
    options.run.findings_folder = findings_;
    options.run.saves_hazards = report_.rules.strict;
    if (seconds_) options.seconds = *seconds_ / static_cast<double>(subjects.size());
    Progress progress;
    options.run.on_finding = [&](const Finding& finding) { progress.announce("found " + finding.key); };
    progress.announce(fmt::format("seed {}; {}", seed_, machine_text()));
    for (std::size_t i = 0; i < subjects.size() && !report.interrupted; ++i) {
      options.on_progress = [&, op = subjects[i].op->name](const CaseCounts& cases, double share) {
        progress.show("{}: {:.0f}%, {} passed, {} failed", op, 100 * share, cases.passed, cases.failed);
      };
      check(std::move(subjects[i]), options, report);
    }
    progress.clear();
    return report_.deliver(report);
  }

 private:
  SubjectFlags subject_;
  std::vector<std::string> known_;
  ReportFlags report_;
  std::int64_t seed_ = 1;
  std::int64_t max_calls_ = 0;
  std::int64_t jobs_ = 1;
  std::optional<double> seconds_;
  std::string sizes_ = "large";
  std::string findings_ = "findings";
};

const Registration<CheckCommand> kCheck("check", 10,
                                        "Run directed, then generated cases; shrink and save what fails");

}  // namespace
}  // namespace quantfuzz::cli
