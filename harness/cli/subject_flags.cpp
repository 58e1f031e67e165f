#include "harness/cli/subject_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/recipe_file.h"
#include "harness/case/spelling.h"
#include "harness/session/triage.h"

namespace quantfuzz::cli {

using namespace harness;

void SubjectFlags::declare(Flags& flags) {
  flags.add("--op", "OP", ops, "Only this operator; may be repeated");
  flags.add("--target", "NAME", targets, "Only this SIMD target of the ports; may be repeated");
  flags.add("--only", "FILTER", only, "Only such cases, e.g. 'x=float16 y_dtype=int8,int4 offset=none'");
  flags.add("--recipe", "R", recipe, "Hold the kernel to this preset or recipe file, not to its own");
  flags.add_seconds("--timeout", timeout, "A call that takes longer is a hang (default 5)");
}

std::vector<Subject> SubjectFlags::subjects() const {
  std::vector<Subject> all;
  for (const Operator& op : operators()) all.push_back(port_subject(op, targets));

  std::vector<const Operator*> wanted(ops.size());
  std::transform(ops.begin(), ops.end(), wanted.begin(),
                 [](const std::string& op) { return &parse_operator(op); });
  std::erase_if(all, [&](const Subject& subject) {
    return !wanted.empty() && std::find(wanted.begin(), wanted.end(), subject.op) == wanted.end();
  });
  const Filter filter(fmt::format("{}", fmt::join(only, " ")));
  for (Subject& subject : all) {
    subject.supports = subject.supports.narrowed(filter);
    if (!recipe.empty()) subject.recipe = load_recipe(recipe);
  }
  return all;
}

SessionOptions SubjectFlags::session_options() const {
  SessionOptions options;
  if (timeout) options.judge.runner.timeout = std::chrono::duration<double>(*timeout);
  if (!recipe.empty()) options.replay_flags = "--recipe " + shell_quoted(recipe);
  return options;
}

}  // namespace quantfuzz::cli
