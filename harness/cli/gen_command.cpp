#include <fmt/format.h>

#include <algorithm>

#include "harness/case/spelling.h"
#include "harness/cli/command.h"
#include "harness/cli/progress.h"
#include "harness/dump/gen.h"
#include "harness/files/json_field.h"
#include "harness/files/recipe_file.h"
#include "harness/report/escape.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

class GenCommand : public Command {
 public:
  void declare(Flags& flags) override {
    constexpr std::int64_t kMaxCases = 1'000'000;
    flags.add("DIR", "", folder_, "The folder to write in");
    flags.add("--op", "OP", ops_, "Only this operator or named format; may be repeated");
    flags.add("--only", "FILTER", only_, "Only such cases, e.g. 'x=float16 y_dtype=int8,int4 offset=none'");
    flags.add_nonempty("--recipe", "R", recipe_,
                       "Aim at this preset or recipe file, and name it in each case");
    flags.add("--count", "N", options_.count, 1, kMaxCases, "Cases for each operator");
    flags.add("--format", "FORMAT", format_, "Of the tensors: bin (raw bytes) or npy");
    flags.add_nonempty("--sizes", "TIER", sizes_, "small, with no tall matrix; or large, past 2^20 columns");
    flags.add_switch("--invalid", invalid_, "Include cases that the kernel must refuse");
    flags.add("--seed", "N", seed_, 0, INT64_MAX, "Seed of the cases that follow the directed ones");
    flags.add_switch("--json", json_, "Print one JSON object in place of the text");
  }

  int run() override {
    Progress progress;
    options_.folder = folder_;
    options_.npy = parse_choice("--format", format_, {"bin", "npy"}) == 1;
    if (!sizes_.empty())
      options_.sizes = static_cast<Sizes>(parse_choice("--sizes", sizes_, {"small", "large"}));
    options_.seed = seed_;
    options_.names_recipe = !recipe_.empty();
    options_.on_progress = [&](double share) { progress.show("gen: {:.0f}%", 100 * share); };
    const std::vector<Generated> totals = gen(subjects(), options_);
    progress.clear();
    fmt::print("{}", json_ ? as_json(totals) : as_text(totals));
    return 0;
  }

 private:
  [[nodiscard]] std::vector<Subject> subjects() const {
    const std::string only = joined(only_, " ");
    const std::optional<Recipe> recipe = recipe_.empty() ? std::nullopt : std::optional(load_recipe(recipe_));
    std::vector<Subject> all;
    all.reserve(ops_.size());
    for (const std::string& op : ops_) all.push_back(describe_subject(op, only, recipe));
    // An operator newer than version 1 is included only if --op names it, or the filter or recipe asks for
    // it.
    for (const Operator& op : operators()) {
      if (ops_.empty() && op.version <= std::max(Filter(only).version(), recipe.value_or(Recipe{}).version))
        all.push_back(describe_subject(op.name, only, recipe));
    }
    const auto number_of = [](const Subject& each) { return each.op->number; };
    std::ranges::stable_sort(all, {}, number_of);
    const auto repeats = std::ranges::unique(all, [](const Subject& a, const Subject& b) {
      if (a.op->number == b.op->number && a.supports != b.supports)
        throw InputError("--op names {} twice, and its files would clash; use a folder for each", a.op->name);
      return a.op == b.op;
    });
    all.erase(repeats.begin(), repeats.end());
    for (Subject& subject : all) subject.validation = invalid_ ? Validation::refuses : Validation::none;
    return all;
  }

  [[nodiscard]] std::string as_text(const std::vector<Generated>& totals) const {
    std::string text;
    for (const Generated& total : totals) {
      text +=
          fmt::format("{}: {} cases{}, {:.1f} MB, {}% of the directed cases\n", total.op, total.cases,
                      total.invalid > 0 ? fmt::format(" ({} to be refused)", total.invalid) : "",
                      static_cast<double>(total.bytes) / 1e6, static_cast<int>(100 * total.directed_share));
    }
    return text +
           fmt::format("Run each case, write the files that its `outputs` name, then: quantfuzz verify {}\n",
                       shell_path(folder_));
  }

  [[nodiscard]] std::string as_json(const std::vector<Generated>& totals) const {
    Json json = {{"command", "gen"}, {"ok", true},   {"passed", 0},
                 {"failed", 0},      {"skipped", 0}, {"folder", folder_}};
    for (const Generated& total : totals) {
      json["operators"].push_back({{"op", total.op},
                                   {"cases", total.cases},
                                   {"invalid", total.invalid},
                                   {"bytes", total.bytes},
                                   {"directed_share", total.directed_share}});
    }
    return format_json(json);
  }

  GenOptions options_;
  std::string folder_;
  std::vector<std::string> ops_;
  std::vector<std::string> only_;
  std::string recipe_;
  std::string format_ = "bin";
  std::string sizes_;
  std::int64_t seed_ = 1;
  bool invalid_ = false;
  bool json_ = false;
};

const Registration<GenCommand> kGen("gen", 50,
                                    "Write cases as files, to be run on a device and then verified");

}  // namespace
}  // namespace quantfuzz::cli
