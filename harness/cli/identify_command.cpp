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
      const int nth = ++kernels_seen_[subjects[i].op->name];
      std::optional<Identification> one = identify(subjects[i], options, report);
      if (!one) continue;
      add_to_group(*one, nth, report);
      found.push_back(std::move(*one));
    }

    for (const Identification& one : groups_) report.facts.emplace_back(one.op, identification_headline(one));
    conclude(report, {});
    write_report_files(report);
    if (report_.json) {
      fmt::print("{}", identifications_json(found, report));
    } else {
      for (const Identification& one : groups_)
        fmt::print("{}\n", visible(identification_text(one), Newlines::keep));
      fmt::print("{}", report_text(report, report_.reach));
    }
    std::fflush(stdout);
    print_errors(report);
    return report.exit_status();
  }

 private:
  // Saves the recipe of the operator's `nth` kernel, unless an earlier one has the same.
  void add_to_group(Identification& one, int nth, Report& report) {
    // Kernels without a name have the library's, and are told apart by their numbers.
    const bool is_named = one.kernel != std::filesystem::path(subject_.kernel).filename();
    const auto group = std::ranges::find_if(groups_, [&](const Identification& each) {
      return is_named && each.op == one.op && each.fit == one.fit && each.recipe == one.recipe &&
             one.fit != Identification::Fit::none;
    });
    if (group != groups_.end()) {
      if (!subject_.kernel.empty()) group->kernel += ' ' + one.kernel;
      one.file = group->file;
      return;
    }
    const bool is_first = std::ranges::none_of(
        groups_, [&](const Identification& each) { return each.op == one.op && !each.file.empty(); });
    std::string suffix = one.kernel;
    std::ranges::replace_if(
        suffix, [](char c) { return c != '-' && kKindCharacters.find(c) == std::string_view::npos; }, '_');
    const auto in_folder = [&](const std::string& word) {
      return std::filesystem::path(save_) / fmt::format("{}{}{}.json", one.op, word.empty() ? "" : "-", word);
    };
    if (!is_named || subject_.kernel.empty() ||
        find_by(groups_, in_folder(suffix), &Identification::file) != nullptr)
      suffix = std::to_string(nth);
    save_recipe(one,
                save_.empty() || save_.ends_with(".json") ? std::filesystem::path(save_)
                                                          : in_folder(is_first ? "" : suffix),
                report);
    groups_.push_back(one);
  }

  SubjectFlags subject_;
  ReportFlags report_;
  std::int64_t seed_ = 1;
  std::string save_ = "recipes";
  std::string findings_ = "findings";
  std::map<std::string_view, int> kernels_seen_;
  std::vector<Identification> groups_;  // One for all the kernels of an operator that have the same recipe.
};

const Registration<IdentifyCommand> kIdentify("identify", 60,
                                              "Name the recipe that a kernel follows, and save it");

}  // namespace
}  // namespace quantfuzz::cli
