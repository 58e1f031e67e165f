#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <sstream>

#include "harness/campaign/board.h"
#include "harness/campaign/campaign.h"
#include "harness/campaign/programs.h"
#include "harness/case/file_io.h"
#include "harness/case/recipe_file.h"
#include "harness/case/text_encoding.h"
#include "harness/cli/fuzz_flags.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;
namespace fs = std::filesystem;

// Those of the current folder, and the project's own: in the checkout that build/bin lies in, or installed.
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

bool is_key(std::string_view word) {
  for (const Operator& op : operators()) {
    for (std::size_t kind = 0; kind < kFailureKindCount; ++kind) {
      if (word == finding_key(op, static_cast<FailureKind>(kind))) return true;
    }
  }
  return false;
}

// Each word is a key, or a file with a key on each line and comments after '#'.
std::set<std::string> known_keys(const std::vector<std::string>& words) {
  std::set<std::string> keys;
  for (const std::string& word : words) {
    const bool is_file = !is_key(word) && fs::exists(word);
    std::istringstream lines(is_file ? to_utf8(read_file(word)) : word);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream entries(line.substr(0, line.find('#')));
      for (std::string key; entries >> key; keys.insert(key)) {
        if (is_key(key)) continue;
        throw InputError(
            is_file
                ? fmt::format("{}: '{}' is not a finding's key, such as quantize/rounding", word, key)
                : fmt::format(
                      "--known: '{}' is neither a file nor a finding's key, such as quantize/rounding", key));
      }
    }
  }
  return keys;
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
    flags.add("--known", "KEY", known_,
              "A finding that does not fail the run, or a file of them; may be repeated");
    report_.declare(flags);
  }

  int run() override {
    // Triage has to see what the workers' sanitizers see.
    rerun_sanitized();
    const std::set<std::string> known = known_keys(known_);
    std::vector<Subject> subjects = subject_.subjects_with_cases();
    CampaignOptions options{.folder = folder_,
                            .seconds = seconds_.value_or(60),
                            .jobs = jobs_,
                            .seed_paths = seeds_.empty()
                                              ? default_seed_paths()
                                              : std::vector<fs::path>(seeds_.begin(), seeds_.end()),
                            .settings = program_settings(subject_),
                            .session = subject_.session_options()};
    std::erase(options.seed_paths, "none");

    Progress progress;
    Report report{.command = "fuzz"};
    options.session.on_finding = [&](const Finding& finding) {
      progress.announce(fmt::format("found {}: {}", finding.key, finding.file.string()));
    };
    options.on_progress = [&](const CampaignProgress& now) {
      if (!progress.due()) return;
      progress.show(fmt::format("{:.0f}% {}: {} cases, {:.0f}/s, {} features, {} inputs, {} found",
                                100 * now.share_done, now.op, now.cases, now.cases_per_second, now.features,
                                now.corpus_size, report.findings.size()));
    };
    progress.announce(machine_text());
    run_campaign(std::move(subjects), options, report);
    progress.clear();
    for (const auto& [label, value] : report.facts) progress.announce(fmt::format("{}: {}", label, value));
    for (Finding& finding : report.findings) finding.known = known.contains(finding.key);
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

ProgramSettings program_settings(const SubjectFlags& flags) {
  return {.kernel = fs::exists(flags.kernel) ? fs::absolute(flags.kernel).string() : flags.kernel,
          .targets = fmt::format("{}", fmt::join(flags.targets, "\n")),
          .only = fmt::format("{}", fmt::join(flags.only, " ")),
          .recipe = flags.recipe.empty() ? "" : recipe_file_text(load_recipe(flags.recipe))};
}

}  // namespace quantfuzz::cli
