// Which cases a check sends, and in what order. The subject's own cases all run. If the kernel declines many,
// the schedule learns what it takes, and also runs the cases of a kernel that had declared just that.
#pragma once

#include <memory>

#include "harness/check/check.h"
#include "harness/check/judge_pool.h"
#include "harness/generate/case_stream.h"
#include "harness/identify/other_recipe.h"

namespace quantfuzz::harness {

class Schedule {
 public:
  // Sends a case through the CaseLoop, with its verdict if a job has reached it. It ends the run by throwing.
  using Submit = std::function<Verdict(const Case&, std::optional<Verdict>)>;

  Schedule(CaseLoop& loop, const CheckOptions& options, Submit submit);

  // Returns when the cases run out, which with a limit on time or calls they seldom do.
  void run();

  [[nodiscard]] double directed_share() const;
  // Of a run without a limit.
  [[nodiscard]] double share_done() const;
  // Makes the directed and generated cases so far once more.
  [[nodiscard]] CaseSource same_cases() const;

 private:
  struct Upcoming {
    Case input;
    double directed_share;
    std::future<Verdict> verdict;  // Empty unless a job has the case.
  };

  // The directed cases of one filter, then those at the kernel's work tiles, then generated ones.
  struct Pass {
    Pass(Subject own, const CheckOptions& options)
        : subject(std::move(own)),
          stream(subject, {options.seed, options.sizes,
                           options.max_calls ? std::optional(OpeningOptions{options.seed, options.sizes,
                                                                            options.sizes > Sizes::small})
                                             : std::nullopt}) {}

    Subject subject;
    CaseStream stream;
    std::deque<Upcoming> upcoming;
    bool has_read_tiles = false;
    double directed_share = 0;
    std::int64_t sent = 0;
    std::int64_t generated = 0;
  };

  [[nodiscard]] bool has_limit() const { return options_.seconds || options_.max_calls; }
  bool draw(Pass& pass);
  void draw_ahead(Pass& pass);
  bool send_next(Pass& pass);
  bool send_next();
  bool narrow();
  void find_a_taken_case();
  void try_without_each(const std::vector<std::string>& terms);

  CaseLoop& loop_;
  const CheckOptions& options_;
  Submit submit_;
  Pass wide_;
  std::unique_ptr<Pass> narrow_;
  std::vector<std::string> terms_;  // Of `narrow_`.
  std::optional<JudgePool> pool_;
  WorkTiles work_tiles_;
  Random random_;
  std::int64_t turns_ = 0;
  std::int64_t plain_cases_ = 0;
};

}  // namespace quantfuzz::harness
