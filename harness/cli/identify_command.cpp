#include <fmt/format.h>

#include <map>

#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/identify/identify.h"
#include "harness/report/escape.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

class IdentifyCommand : public Command {
 public:
  void declare(Flags& flags) override {
    subject_.declare_without_recipe(flags);
    flags.add("--seed", "N", seed_, 0, INT64_MAX, "Seed of the cases");
    flags.add("--save", "PATH", save_,
              "The folder for each kernel's recipe, or a .json file for a single one");
    flags.add("--findings", "DIR", findings_, "Where the cases that no recipe explains are saved");
    report_.declare(flags);
  }

  int run() override {
    Report report{.command = "identify", .seed = seed_};
    std::vector<Subject> subjects = subject_.subjects_with_cases(report);
    if (save_.ends_with(".json") && subjects.size() > 1) {
      throw InputError(
          "--save names one file, and there are {} kernels: give a folder, or choose one with "
          "--op or --target",
          subjects.size());
    }

    IdentifyOptions options{.run = subject_.run_options(), .seed = *report.seed};
    options.run.findings_folder = findings_;
    options.run.impose_recipe = true;
    Progress progress;
    progress.announce(fmt::format("seed {}; {}", seed_, machine_text()));
    std::vector<Identification> found;
    for (std::size_t i = 0; i < subjects.size() && !report.interrupted; ++i) {
      options.recipe_file = recipe_file(*subjects[i].op);
      if (auto one = identify(std::move(subjects[i]), options, report)) found.push_back(std::move(*one));
    }

    for (const Identification& one : found) report.facts.emplace_back(one.op, identification_headline(one));
    conclude(report, {});
    write_report_files(report);
    if (report_.json) {
      fmt::print("{}", identifications_json(found, report));
    } else {
      for (const Identification& one : found)
        fmt::print("{}\n", visible(identification_text(one), Newlines::keep));
      fmt::print("{}", report_text(report, report_.reach));
    }
    std::fflush(stdout);
    print_errors(report);
    return report.exit_status();
  }

 private:
  std::filesystem::path recipe_file(const Operator& op) {
    if (save_.empty() || save_.ends_with(".json")) return save_;
    const int nth = ++kernels_seen_[op.name];
    return std::filesystem::path(save_) /
           fmt::format("{}{}.json", op.name, nth > 1 ? fmt::format("-{}", nth) : "");
  }

  SubjectFlags subject_;
  ReportFlags report_;
  std::int64_t seed_ = 1;
  std::string save_ = "recipes";
  std::string findings_ = "findings";
  std::map<std::string_view, int> kernels_seen_;
};

const Registration<IdentifyCommand> kIdentify("identify", 60,
                                              "Name the recipe that a kernel follows, and save it");

}  // namespace
}  // namespace quantfuzz::cli
