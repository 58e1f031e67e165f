// quantfuzz-mutants: how many faulty kernels does the harness catch?
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "fuzz/mutants/matrix/matrix.h"

namespace quantfuzz::mutants {
namespace {

struct Flags {
  std::vector<std::string> only;
  bool json = false;
  bool list = false;
  bool verbose = false;
  bool huge = false;
  std::uint64_t seed = 1;
  std::string save;
};

struct Selection {
  std::vector<const Mutant*> mutants;
  std::vector<const Control*> controls;
};

Selection select(const Flags& flags) {
  std::vector<std::string> unmatched = flags.only;
  const auto wanted = [&](std::initializer_list<std::string_view> labels) {
    bool named = flags.only.empty();
    for (const std::string_view label : labels) {
      std::erase(unmatched, label);
      named = named || std::find(flags.only.begin(), flags.only.end(), label) != flags.only.end();
    }
    return named;
  };
  Selection selection;
  for (const Mutant& mutant : all_mutants()) {
    if (mutant.huge() && !flags.huge && !flags.list) continue;
    if (wanted({mutant.name(), mutant.fault_class, mutant.kernel.op, "mutants"}))
      selection.mutants.push_back(&mutant);
  }
  for (const Control& control : all_controls()) {
    if (wanted({control.kernel.name, control.kernel.op, "controls"})) selection.controls.push_back(&control);
  }
  if (unmatched.empty()) return selection;
  throw harness::InputError(
      fmt::format(find_kernel(unmatched.front()) != nullptr
                      ? fmt::runtime("'{}' needs --huge")
                      : fmt::runtime("'{}' is no mutant, control, class or operator: see --list"),
                  unmatched.front()));
}

void list(const Selection& selection) {
  const auto line = [](const qf_kernel& kernel, std::string_view group, std::string_view description) {
    fmt::print("{:<31}{:<17}{:<17}{}\n", kernel.name, kernel.op, group, description);
  };
  for (const Mutant* mutant : selection.mutants)
    line(mutant->kernel, mutant->fault_class, mutant->description);
  for (const Control* control : selection.controls) line(control->kernel, "controls", control->description);
}

int run_matrix(const Flags& flags, const Selection& selection) {
  const harness::CheckOptions options{.seed = flags.seed};
  Matrix matrix;
  for (const Mutant* mutant : selection.mutants) {
    const MutantResult& result = matrix.mutants.emplace_back(hunt(*mutant, options));
    if (result.finding && !mutant->huge() && !flags.save.empty()) save_case(result, flags.save);
  }
  for (const Control* control : selection.controls) matrix.controls.push_back(watch(*control, options));
  fmt::print("{}", flags.json ? matrix.json().dump(1) + "\n" : matrix.text(flags.verbose));
  return matrix.perfect() ? 0 : 1;
}

int run(int argc, char** argv) {
  Flags flags;
  CLI::App app("Runs the harness against kernels with known faults, and against correct ones");
  app.add_option("--only", flags.only, "Names, classes or operators; or 'mutants' or 'controls'")
      ->delimiter(',');
  app.add_flag("--list", flags.list, "Describe the mutants and controls");
  app.add_flag("--json", flags.json, "Print one JSON object");
  app.add_flag("--verbose", flags.verbose, "Print a line for each mutant");
  app.add_flag("--huge", flags.huge, "Add the mutants that need 2^31 elements (minutes, and 7 GB of memory)");
  app.add_option("--seed", flags.seed, "Seed of the generated cases")->check(CLI::NonNegativeNumber);
  app.add_option("--save", flags.save, "Write each shrunk case into this folder")->type_name("DIR");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const Selection selection = select(flags);
  if (flags.list) {
    list(selection);
    return 0;
  }
  return run_matrix(flags, selection);
}

}  // namespace
}  // namespace quantfuzz::mutants

int main(int argc, char** argv) {
  try {
    return quantfuzz::mutants::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "quantfuzz-mutants: {}\n", error.what());
    return 2;
  }
}
