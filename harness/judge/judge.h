// Runs a case on a subject and gives the verdict. Shared by check, properties, fuzzers, sweeps and replay.
#pragma once

#include "harness/judge/compare.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

struct JudgeOptions {
  RunnerOptions runner;
  // Calls each variant again, with the tensors against the other guard page and different bytes in the
  // outputs and around the inputs. A fuzzer may turn this off and rely on its random placements.
  bool second_pass = true;
  // Cases up to this size are judged wholly by the exact tier of the oracle.
  std::int64_t exact_elements = 0;
  KnownCause known_cause;
  bool finds_hazards = false;
};

class Judge {
 public:
  explicit Judge(Subject subject, const JudgeOptions& options = {})
      : options_(options), runner_(std::move(subject), options.runner) {}

  Verdict judge(const Case& input) { return judge(input, subject().recipe); }
  Verdict judge(const Case& input, const Recipe& recipe);
  // Calls each variant once, for a run that has few calls to spend. The two passes then take turns.
  Verdict judge_once(const Case& input);

  [[nodiscard]] const Subject& subject() const { return runner_.subject(); }
  [[nodiscard]] const JudgeOptions& options() const { return options_; }
  Runner& runner() { return runner_; }

 private:
  class CaseRun;

  JudgeOptions options_;
  Runner runner_;
  bool second_pass_is_next_ = false;
};

}  // namespace quantfuzz::harness
