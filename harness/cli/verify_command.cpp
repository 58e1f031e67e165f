#include <fmt/format.h>

#include "harness/case/spelling.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/dump/loose_dump.h"
#include "harness/dump/verify.h"
#include "harness/files/recipe_file.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

class VerifyCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add_optional_positional("PATH", paths_,
                                  "Case files with `outputs`, or folders of them at any depth");
    flags.add_nonempty("--recipe", "R", recipe_,
                       "Hold the outputs to this preset or recipe file, not to their own");
    flags.add("--findings", "DIR", findings_, "Where a wrong element is saved as a small case");
    report_.declare_strict(flags);
    report_.declare(flags);
    flags.add("--op", "OP", loose_.op, "In place of PATH: the operator or named format of the tensors below");
    declare_tensors(flags);
    declare_attributes(flags);
    for (const std::string_view key : Storage::kKeys) {
      flags.add(flag_for(key), "LAYOUT", loose_.layouts[key],
                fmt::format("How the {} are stored, as `quantfuzz list` names it",
                            key == "layout" ? "codes" : std::string(key.substr(0, key.find('_'))) + "s"));
    }
  }

  int run() override {
    for (const auto& [attribute, on] : switches_) loose_.attributes[attribute] = on ? "true" : "";
    if (!paths_.empty() && (lower_case(paths_[0]) == "true" || lower_case(paths_[0]) == "false") &&
        has_loose_flags())
      throw InputError("a switch such as --saturate takes no '{}': give it, or leave it out", paths_[0]);
    if (paths_.empty() != has_loose_flags()) {
      throw InputError(paths_.empty() ? "verify needs case files, or --op, --x and --y (see --help)"
                                      : "verify takes either case files or --op and its tensors, not both");
    }
    Progress progress;
    VerifyOptions options{.findings_folder = findings_};
    if (!recipe_.empty()) options.recipe = load_recipe(recipe_);
    // A log gets progress only every few seconds, enough to verify a gigabyte, so print the first line early.
    auto first_line = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    options.on_progress = [&](std::string_view activity, double share) {
      if (!progress.due() && std::chrono::steady_clock::now() < first_line) return;
      first_line = std::chrono::steady_clock::time_point::max();
      progress.draw(fmt::format("{}: {:.0f}%", activity, 100 * share));
    };
    Report report{.command = "verify"};
    if (paths_.empty()) {
      const CaseFile file = read_loose_dump(
          loose_, {.recipe = options.recipe,
                   .on_progress = [&](double share) { options.on_progress("convert", share); }});
      verify(file, options, report);
    } else {
      verify(std::vector<std::filesystem::path>(paths_.begin(), paths_.end()), options, report);
    }
    progress.clear();
    return report_.deliver(report);
  }

 private:
  void declare_tensors(Flags& flags) {
    // The help for an input's flag, indexed by TensorKind.
    constexpr std::array kHelp = {"An input: a .npy file, FILE.safetensors:NAME, or raw bytes",
                                  "A scale: a file, or numbers",
                                  "An offset or zero point: a file, or numbers",
                                  "The end row of each group: a file, or numbers", "A file, or numbers"};
    for (const Slot& slot : all_slots()) {
      if (slot.spec->lies_in_x) continue;
      const std::string flag = flag_for(slot.name);
      const bool is_input = is_input_slot(slot.index);
      LooseDump::Source& source = loose_.tensors[slot.index];
      flags.add(flag, "FILE", source.file,
                is_input ? kHelp[static_cast<std::size_t>(slot.spec->kind)]
                         : fmt::format("The {} that the kernel returned", slot.spec->name));
      if (is_input || slot.spec->is_y())
        flags.add(flag + "-dtype", "DTYPE", source.dtype, "Its dtype, if the file does not say");
      if (is_input && slot.spec->tiling != nullptr)
        flags.add(flag + "-shape", "SHAPE", source.shape,
                  "Its shape, such as 17,130, if the files do not say");
    }
  }

  void declare_attributes(Flags& flags) {
    for (const Attribute& attribute : attributes()) {
      if (attribute.is_dtype()) continue;  // The tensors' own flags give these.
      const std::string flag = flag_for(attribute.name);
      if (attribute.kind == Attribute::Kind::flag && attribute.get(Attrs{}) == 0) {
        flags.add_switch(flag, switches_[attribute.name],
                         fmt::format("Set the attribute {}", attribute.name));
        continue;
      }
      flags.add(flag,
                attribute.kind == Attribute::Kind::list ? "RxC"
                : attribute.words.empty()               ? "N"
                                                        : joined(attribute.words, "|"),
                loose_.attributes[attribute.name],
                fmt::format("The attribute {} (default {})", attribute.name, attribute.text(Attrs{})));
    }
  }

  [[nodiscard]] bool has_loose_flags() const {
    std::string all = loose_.op;
    for (const LooseDump::Source& source : loose_.tensors) all += source.file + source.dtype + source.shape;
    for (const auto& attribute : loose_.attributes) all += attribute.second;
    for (const auto& layout : loose_.layouts) all += layout.second;
    return !all.empty();
  }

  std::vector<std::string> paths_;
  std::string recipe_;
  std::string findings_ = "findings";
  LooseDump loose_;
  std::map<std::string_view, bool> switches_;
  ReportFlags report_;
};

const Registration<VerifyCommand> kVerify("verify", 51, "Judge outputs that a kernel produced elsewhere");

}  // namespace
}  // namespace quantfuzz::cli
