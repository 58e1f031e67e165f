#include "harness/cli/subject_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/campaign/programs.h"
#include "harness/case/spelling.h"
#include "harness/files/recipe_file.h"
#include "harness/generate/space.h"
#include "harness/report/escape.h"
#include "harness/subject/plugin.h"

namespace quantfuzz::cli {

using namespace harness;

namespace {

// An instrumented plug-in loads only in a program that has the sanitizers' runtime.
std::vector<Subject> load_with_its_runtime(const std::string& library,
                                           std::chrono::duration<double> timeout) {
  try {
    return load_plugin(library, timeout);
  } catch (const InputError& error) {
    for (const std::string prefix : {"__asan_", "__ubsan_", "__sanitizer_", "__sancov_"}) {
      if (std::string_view(error.what()).find("undefined symbol: " + prefix) != std::string_view::npos)
        rerun_sanitized();
    }
    throw;
  }
}

std::vector<Subject> plugin_subjects(const SubjectFlags& flags) {
  // A timeout that suits a call may be too short for the dynamic linker.
  constexpr double kMinSecondsToLoad = 2;
  std::vector<Subject> subjects = load_with_its_runtime(
      flags.kernel, flags.timeout ? std::chrono::duration<double>(std::max(*flags.timeout, kMinSecondsToLoad))
                                  : kPluginLoadTimeout);
  std::vector<std::string> names;
  names.reserve(subjects.size());
  for (const Subject& subject : subjects) {
    names.push_back(subject.variants.front().name);
    if (Space(subject).empty()) {
      throw InputError(fmt::format("plug-in {}: kernel '{}': no case of {} fits what it supports",
                                   flags.kernel, names.back(), subject.op->name));
    }
  }
  for (const std::string& target : flags.targets) {
    if (std::find(names.begin(), names.end(), target) == names.end()) {
      throw InputError(fmt::format("plug-in {}: has no kernel named '{}'; it has {}", flags.kernel, target,
                                   fmt::join(names, ", ")));
    }
  }
  std::erase_if(subjects, [&](const Subject& subject) {
    return !flags.targets.empty() &&
           std::count(flags.targets.begin(), flags.targets.end(), subject.variants.front().name) == 0;
  });
  return subjects;
}

// The first operator named that no subject is for.
const Operator* unserved_operator(const std::vector<std::string>& ops, const std::vector<Subject>& subjects) {
  for (const std::string& word : ops) {
    const Operator* op = &parse_operator(word);
    if (std::none_of(subjects.begin(), subjects.end(), [&](const Subject& each) { return each.op == op; }))
      return op;
  }
  return nullptr;
}

}  // namespace

void SubjectFlags::declare(Flags& flags) {
  declare_without_recipe(flags);
  flags.add("--recipe", "R", recipe, "Hold the kernel to this preset or recipe file, not to its own");
}

void SubjectFlags::declare_without_recipe(Flags& flags) {
  flags.add("--kernel", "LIB", kernel, "Test this plug-in, not the ports");
  flags.add("--op", "OP", ops, "Only this operator; may be repeated");
  flags.add("--target", "NAME", targets, "Only this SIMD target, or kernel of the plug-in; may be repeated");
  flags.add("--only", "FILTER", only, "Only such cases, e.g. 'x=float16 y_dtype=int8,int4 offset=none'");
  flags.add_seconds("--timeout", timeout, "A call that takes longer is a hang (default 5)");
}

std::vector<Subject> SubjectFlags::subjects() const {
  std::vector<Subject> all;
  if (kernel.empty()) {
    for (const Operator& op : operators()) all.push_back(port_subject(op, targets));
  } else {
    all = plugin_subjects(*this);
  }

  std::vector<const Operator*> wanted(ops.size());
  std::transform(ops.begin(), ops.end(), wanted.begin(),
                 [](const std::string& op) { return &parse_operator(op); });
  std::erase_if(all, [&](const Subject& subject) {
    return !wanted.empty() && std::find(wanted.begin(), wanted.end(), subject.op) == wanted.end();
  });
  if (const Operator* op = unserved_operator(ops, all))
    throw InputError(fmt::format("plug-in {}: has no kernel for {}", kernel, op->name));
  const Filter filter(fmt::format("{}", fmt::join(only, " ")));
  for (Subject& subject : all) {
    subject.supports = subject.supports.narrowed(filter);
    if (!recipe.empty()) subject.recipe = load_recipe(recipe);
  }
  return all;
}

std::vector<Subject> SubjectFlags::subjects_with_cases() const {
  std::vector<Subject> kept = subjects();
  const std::vector<Subject> removed = remove_subjects_without_cases(kept);
  if (const Operator* op = unserved_operator(ops, kept))
    throw InputError(fmt::format("--only leaves no case of {}", op->name));
  for (const Subject& subject : removed) {
    fmt::print(stderr, "--only leaves no case of {}{}\n", subject.op->name,
               kernel.empty() ? "" : " for " + visible(subject.variants.front().name));
  }
  return kept;
}

RunOptions SubjectFlags::run_options() const {
  RunOptions options;
  if (timeout) options.judge.runner.timeout = std::chrono::duration<double>(*timeout);
  std::vector<std::string> repeated;
  if (!kernel.empty()) repeated.push_back("--kernel " + shell_quoted(kernel));
  if (!recipe.empty()) repeated.push_back("--recipe " + shell_quoted(recipe));
  if (timeout) repeated.push_back(fmt::format("--timeout {}", *timeout));
  // The ports' targets depend on the CPU that replays.
  for (std::size_t i = 0; !kernel.empty() && i < targets.size(); ++i)
    repeated.push_back("--target " + shell_quoted(targets[i]));
  options.replay = {fmt::format("{}", fmt::join(repeated, " ")), !recipe.empty()};
  return options;
}

}  // namespace quantfuzz::cli
