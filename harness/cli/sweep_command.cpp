#include <cmath>

#include "harness/case/spelling.h"
#include "harness/cli/known_flag.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/report/text.h"
#include "harness/subject/ports.h"
#include "harness/sweep/sweep.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

// --op's word for the block ports. "all" leaves them out, so that it stays the same work for those who shard
// it.
constexpr std::string_view kBlockPorts = "blocks";

// The items that `words` name, in the order of `items`, so shards do not depend on the order of the flags.
template <class Item, class NameOf>
std::vector<Item> chosen(std::vector<Item> items, const std::vector<std::string>& words,
                         std::string_view flag, const NameOf& name_of) {
  std::vector<std::string> choices = {"all"};
  for (const Item& item : items) {
    if (!contains(choices, name_of(item))) choices.emplace_back(name_of(item));
  }
  for (const std::string& word : words) parse_choice(flag, word, choices);
  std::erase_if(items,
                [&](const Item& item) { return !contains(words, "all") && !contains(words, name_of(item)); });
  return items;
}

class SweepCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--cast", "NAME", casts_, "Only this cast, e.g. int8, int4-floor, float8_e5m2-plain, or all");
    flags.add("--op", "OP", ops_,
              "Only this operator's 8- and 16-bit inputs, or all; blocks adds the block ports");
    flags.add("--target", "NAME", targets_, "Only this SIMD target. Each of these three may be repeated");
    flags.add_nonempty("--kernel", "LIB", plugin_.kernel,
                       "Sweep this plug-in's kernels over every x, not the ports");
    flags.add("--only", "FILTER", plugin_.only, "With --kernel: only such cases");
    flags.add_nonempty("--recipe", "R", plugin_.recipe,
                       "With --kernel: hold it to this recipe, not to its own");
    flags.add("--scale", "NUMBER", scales_, "With --kernel: also sweep under this scale; may be repeated");
    flags.add_seconds("--timeout", plugin_.timeout, "A call that takes longer is a hang (default 5)");
    declare_known(flags, known_);
    flags.add("--shard", "I/N", shard_, "Do the Ith of N equal parts of the work");
    flags.add("--jobs", "N", jobs_, 1, 1024, "Threads");
    flags.add("--findings", "DIR", findings_, "Where shrunk cases are saved");
    report_.declare(flags);
  }

  int run() override {
    Report report{.command = "sweep", .facts = {{"shard", shard_}}};
    SweepOptions options{.shard = Shard::parse(shard_), .threads = static_cast<int>(jobs_)};
    const SweepPlan plan = plugin_.kernel.empty() ? make_plan() : plan_for_plugin(report);
    options.run = plugin_.run_options();
    report_.rules.known = known_keys(known_);
    Progress progress;
    progress.announce(machine_text());
    options.run.findings_folder = findings_;
    options.run.on_finding = [&](const Finding& finding) { progress.announce("found " + finding.key); };
    options.on_progress = [&](std::string_view part, double share) {
      progress.show("part {} of {}, {}: {:.0f}%", report.summaries.size() + 1,
                    plan.subjects.size() + plan.casts.size() + plan.kernels.size(), part, 100 * share);
    };
    sweep(plan, options, report);
    progress.clear();
    return report_.deliver(report);
  }

 private:
  SweepPlan plan_for_plugin(Report& report) {
    if (!casts_.empty()) throw InputError("--cast names a cast of the ports, and does not go with --kernel");
    plugin_.ops = ops_;
    plugin_.targets = targets_;
    SweepPlan plan{.kernels = plugin_.subjects_with_cases(report)};
    for (const std::string& text : scales_) {
      const auto bits = parse_attribute({"--scale", Attribute::Kind::number}, text);
      if (!std::isfinite(plan.scales.emplace_back(decode(DType::float32, bits))))
        throw InputError("--scale must be a finite float32");
    }
    return plan;
  }

  SweepPlan make_plan() {
    if (!plugin_.only.empty() || !plugin_.recipe.empty() || !scales_.empty())
      throw InputError("--only, --recipe and --scale need --kernel");
    if (casts_.empty() && ops_.empty()) casts_ = ops_ = {"all"};
    SweepPlan plan{.users = port_subjects(targets_)};
    std::vector<std::string> targets;
    for (const Subject::Variant& variant : plan.users.front().variants) targets.push_back(variant.name);
    plan.subjects = chosen(plan.users, ops_, "--op", [](const Subject& each) {
      return each.op->version > 1 ? kBlockPorts : each.op->name;
    });
    if (!contains(ops_, kBlockPorts))
      std::erase_if(plan.subjects, [](const Subject& each) { return each.op->version > 1; });
    plan.casts =
        chosen(port_casts(targets), casts_, "--cast", [](const SweptCast& each) { return each.name; });
    return plan;
  }

  SubjectFlags plugin_;
  std::vector<std::string> scales_;
  std::vector<std::string> known_;
  std::vector<std::string> casts_;
  std::vector<std::string> ops_;
  std::vector<std::string> targets_;
  std::string shard_ = "1/1";
  std::int64_t jobs_ = usable_cores();
  std::string findings_ = "findings";
  ReportFlags report_;
};

const Registration<SweepCommand> kSweep("sweep", 45,
                                        "Run every float32 through the ports' casts, and every 8- and 16-bit "
                                        "x through each operator; or every x through a plug-in");

}  // namespace
}  // namespace quantfuzz::cli
