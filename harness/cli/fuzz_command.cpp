#include <fmt/format.h>

#include <set>

#include "harness/campaign/campaign.h"
#include "harness/campaign/folder.h"
#include "harness/campaign/programs.h"
#include "harness/cli/known_flag.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;
namespace fs = std::filesystem;

// The seed folders under ./corpus, and under the project's own corpus, in the checkout or installed.
std::vector<fs::path> default_seed_paths() {
  std::set<fs::path> paths;
  for (const fs::path& corpus :
       {fs::path("corpus"), own_folder() / "../../corpus", own_folder() / "../share/quantfuzz/corpus"}) {
    for (const char* part : {"regressions", "seeds"}) {
      if (std::error_code ignored; fs::is_directory(corpus / part, ignored))
        paths.insert(fs::canonical(corpus / part));
    }
  }
  return {paths.begin(), paths.end()};
}

class FuzzCommand : public Command {
 public:
  void declare(Flags& flags) override {
    subject_.declare(flags);
    flags.add_seconds("--seconds", seconds_, "Run this long in all (default 60)");
    flags.add("--jobs", "N", jobs_, 1, 1024, "Fuzzing processes");
    flags.add("--dir", "DIR", folder_, "Keeps the corpus, findings and statistics; a run goes on from them");
    flags.add(
        "--seeds", "PATH", seeds_,
        "Start from these case files and inputs, or 'none' (default: corpus/regressions and corpus/seeds)");
    declare_known(flags, known_);
    report_.declare_strict(flags);
    report_.declare(flags);
  }

  int run() override {
    // Triage runs in this process, and needs the sanitizers to reproduce what the workers' sanitizers report.
    rerun_sanitized();
    Report report{.command = "fuzz"};
    std::vector<Subject> subjects = subject_.subjects_with_cases(report);
    report_.rules.known = known_keys(known_);
    CampaignOptions options{.folder = folder_,
                            .seconds = seconds_.value_or(60),
                            .jobs = jobs_,
                            .seed_paths = seeds_.empty()
                                              ? default_seed_paths()
                                              : std::vector<fs::path>(seeds_.begin(), seeds_.end()),
                            .settings = subject_.program_settings(subjects),
                            .run = subject_.run_options()};
    std::erase(options.seed_paths, "none");

    Progress progress;

    options.run.on_finding = [&](const Finding& finding) {
      progress.announce(fmt::format("found {}: {}", finding.key, finding.file.string()));
    };
    options.on_progress = [&](const CampaignProgress& now) {
      progress.show("{:.0f}% {}: {} cases, {:.0f}/s, {} features, {} inputs, {} found", 100 * now.share_done,
                    now.op, now.cases, now.cases_per_second, now.features, now.corpus_size,
                    report.findings.size());
    };
    progress.announce(machine_text());
    const std::size_t said = report.facts.size();
    run_campaign(subjects, options, report);
    progress.clear();
    for (const auto& [label, value] : std::span(report.facts).subspan(said))
      progress.announce(fmt::format("{}: {}", label, value));
    return report_.deliver(report);
  }

 private:
  SubjectFlags subject_;
  ReportFlags report_;
  std::optional<double> seconds_;
  std::int64_t jobs_ = usable_cores();
  std::string folder_ = kDefaultCampaignFolder;
  std::vector<std::string> seeds_;
  std::vector<std::string> known_;
};

const Registration<FuzzCommand> kFuzz(
    "fuzz", 25, "Run a libFuzzer campaign under ASan and UBSan; shrink and save what fails");

}  // namespace

}  // namespace quantfuzz::cli
