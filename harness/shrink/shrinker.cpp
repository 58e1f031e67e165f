#include "harness/shrink/shrinker.h"

#include "harness/base/interrupt.h"
#include "harness/shrink/order.h"
#include "harness/shrink/search.h"

namespace quantfuzz::harness {

const Mismatch* Search::wrong_element() const {
  const auto& mismatch = best_.failure.mismatch;
  return focus_ < 0 && mismatch && mismatch->output->is_y() ? &*mismatch : nullptr;
}

std::int64_t Search::wrong_place() const {
  const auto& mismatch = best_.failure.mismatch;
  if (focus_ >= 0 || !mismatch) return 0;
  return TileIndexer(best_.input, tiling_of(best_.input, *mismatch->output)).first_element(mismatch->index);
}

bool Search::attempt(const Edit& edit) {
  const bool was_invalid = is_invalid(focus());
  const auto apply = [&](Case& call) {
    return is_invalid(call) == was_invalid && edit(call) && is_invalid(call) == was_invalid;
  };
  Case candidate = best_.input;
  if (!apply(focus_ < 0 ? candidate : candidate.earlier[focus_])) return false;
  for (std::size_t i = 0; focus_ == kAllCalls && i < candidate.earlier.size(); ++i) {
    if (!apply(candidate.earlier[i])) return false;
  }
  if (!is_simpler(candidate, best_.input) || !tried_.insert(identity_of(candidate)).second) return false;
  auto failure = still_fails_(candidate);
  if (failure) best_ = {std::move(candidate), std::move(*failure)};
  return failure.has_value();
}

void Search::run() {
  Case before;
  do {
    before = best_.input;
    focus_ = kLastCall;
    for (auto i = std::ssize(before.earlier) - 1; i >= 0; --i) {
      attempt([&](Case& input) {
        input.earlier.erase(input.earlier.begin() + i);
        return true;
      });
    }
    const auto earlier = std::ssize(best_.input.earlier);
    for (focus_ = earlier > 0 ? kAllCalls : kLastCall; focus_ < earlier; ++focus_) {
      for (const auto pass : {shrink_structure, shrink_settings, shrink_structure, shrink_values})
        pass(*this);
    }
  } while (is_simpler(best_.input, before));
}

Reproducer shrink(Judge& judge, const Reproducer& start, const Recipe& recipe, const ShrinkBudget& budget) {
  struct OutOf {
    std::string_view what;
  };
  constexpr int kMaxSearches = 3;
  const FailureKind kind = start.failure.kind;
  Runner& runner = judge.runner();
  const auto deadline = std::chrono::steady_clock::now() + budget.time;
  for (int searches = 0; searches < kMaxSearches; ++searches) {
    const auto last_call = runner.calls() + budget.calls;
    // For speed, the first search reuses one worker process. If its result fails only because of state left
    // by earlier candidates, the later searches confirm each step in a new process.
    Search search(
        start,
        [&](const Case& candidate) {
          if (runner.calls() >= last_call) throw OutOf{"calls"};
          if (std::chrono::steady_clock::now() > deadline) throw OutOf{"time"};
          const std::optional<Failure> failure = fails_as(judge, candidate, recipe, kind);
          return failure && searches > 0 ? fails_fresh(judge, candidate, recipe, kind) : failure;
        },
        listed_shapes(*judge.subject().op, judge.subject().supports));
    std::string_view cut_short;
    try {
      try {
        search.run();
      } catch (const OutOf& out_of) {
        cut_short = out_of.what;
      }
      // After a hang the runner shortens its timeout, so a slow candidate can look hung. Confirm with the
      // full timeout: a slow one then passes, and the runner allows for its time in the next search.
      runner.reset_timeout();
      const bool confirmed =
          search.best().input == start.input || (searches > 0 && kind != FailureKind::hang);
      if (!confirmed && !fails_fresh(judge, search.best().input, recipe, kind)) continue;
    } catch (const Interrupted&) {
      cut_short = "interrupt";
    }
    return {search.best().input, search.best().failure, cut_short};
  }
  return {start.input, start.failure, "time"};
}

}  // namespace quantfuzz::harness
