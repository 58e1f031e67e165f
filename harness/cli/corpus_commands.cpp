
#include <algorithm>

#include "harness/base/file_io.h"
#include "harness/campaign/corpus.h"
#include "harness/cli/subject_flags.h"
#include "harness/files/case_file.h"
#include "harness/files/fuzzer_input.h"
#include "harness/files/recipe_file.h"
#include "harness/report/escape.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;
namespace fs = std::filesystem;

class ShowCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("FILE", "", file_, "An input from a corpus, or one that libFuzzer saved");
    flags.add("--recipe", "R", recipe_, "The recipe that gives `expect`");
  }

  int run() override {
    const std::string bytes = read_file(file_);
    const std::optional<Case> input = decode_input(bytes);
    if (!input) throw InputError("{} is not a fuzzer input of format {} or earlier", file_, latest_version());
    const std::string note = std::string(kFuzzerInputNote) + fs::path(file_).filename().string();
    fmt::print("{}", case_file_text(with_expectation(*input, load_recipe(recipe_), note)));
    return 0;
  }

 private:
  std::string file_;
  std::string recipe_ = "ascend";
};

class MinimizeCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--dir", "DIR", folder_, "The campaign");
    subject_.declare(flags);
  }

  int run() override {
    if (!CampaignFolder::exists(folder_)) throw InputError("{} holds no campaign", folder_);
    Report unused;
    subject_.takes_every_port = true;
    const std::vector<Subject> subjects = subject_.subjects_with_cases(unused);
    const CampaignFolder folder(folder_);
    bool found_inputs = false;
    bool took_any = false;
    for (const Operator& op : operators()) {
      const std::int64_t before = folder.corpus_size(op);
      const auto is_of_op = [&](const Subject& subject) { return subject.op->number == op.number; };
      if (before == 0 || std::ranges::none_of(subjects, is_of_op)) continue;
      found_inputs = true;
      took_any |= minimize_corpus(folder, op, subjects, subject_.program_settings(subjects));
      fmt::print("{}: kept {} of {} inputs\n", op.name, folder.corpus_size(op), before);
    }
    if (found_inputs && !took_any)
      throw InputError("nothing was removed, because the kernel or the filter rules out every input");
    return 0;
  }

 private:
  std::string folder_ = kDefaultCampaignFolder;
  SubjectFlags subject_;
};

class MergeCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("PATH", "", sources_, "Other campaigns, or any fuzzer inputs and case files");
    flags.add("--dir", "DIR", folder_, "The campaign to add them to; it is created if need be");
  }

  int run() override {
    const std::vector<fs::path> sources(sources_.begin(), sources_.end());
    // Reads every file, so that a bad one is refused before anything is written.
    const std::vector<Seed> seeds = read_seeds(sources);
    std::vector<fs::path> findings;
    for (const fs::path& source : sources) {
      if (CampaignFolder::exists(source) && fs::is_directory(source / "findings"))
        findings.push_back(source / "findings");
    }
    findings = find_case_files(findings);
    if (seeds.empty() && findings.empty())
      throw InputError("found no fuzzer inputs and no case files to merge; a case must fit in {} bytes",
                       kMaxInputBytes);
    const CampaignFolder folder(folder_);
    const std::int64_t new_findings = add_findings(folder, findings);
    fmt::print("{}: added {} of {} inputs, and {} of {} findings\n", visible(folder_),
               add_inputs(folder, seeds), seeds.size(), new_findings, findings.size());
    return 0;
  }

 private:
  std::vector<std::string> sources_;
  std::string folder_ = kDefaultCampaignFolder;
};

class PromoteCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("PATH", "", paths_, "Findings, or folders of them, such as a campaign's");
    flags.add("--to", "DIR", regressions_, "The regression corpus");
  }

  int run() override {
    const std::vector<fs::path> files = find_case_files(std::vector<fs::path>(paths_.begin(), paths_.end()));
    if (files.empty()) throw InputError("found no findings to promote");
    // A bad file is refused before anything is written.
    for (const fs::path& file : files) read_case_file(file);
    for (const fs::path& file : files) fmt::print("{}\n", visible(promote(file, regressions_).string()));
    return 0;
  }

 private:
  std::vector<std::string> paths_;
  std::string regressions_ = "corpus/regressions";
};

const Registration<ShowCommand> kShow("corpus show", 26, "Print a fuzzer input as a case file");
const Registration<MinimizeCommand> kMinimize("corpus minimize", 27,
                                              "Remove a campaign's inputs that add no coverage");
const Registration<MergeCommand> kMerge("corpus merge", 28, "Add the inputs and findings of other campaigns");
const Registration<PromoteCommand> kPromote("corpus promote", 29, "Copy findings into the regression corpus");

}  // namespace
}  // namespace quantfuzz::cli
