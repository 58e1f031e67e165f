#include "harness/shrink/shrinker.h"

#include "harness/base/interrupt.h"
#include "harness/shrink/search.h"

namespace quantfuzz::harness {
namespace {

void drop_earlier_calls(Search& search) {
  search.focus_on(Search::kLastCall);
  for (auto i = static_cast<std::ptrdiff_t>(search.focus().earlier.size()) - 1; i >= 0; --i) {
    search.attempt([&](Case& input) {
      input.earlier.erase(input.earlier.begin() + i);
      return true;
    });
  }
}

void run_passes(Search& search, int call) {
  search.focus_on(call);
  shrink_structure(search);
  shrink_settings(search);
  shrink_structure(search);
  shrink_values(search);
}

}  // namespace

Search::Search(Reproducer start, const StillFails& still_fails, std::chrono::duration<double> time_limit)
    : best_(std::move(start)), still_fails_(still_fails), time_limit_(time_limit) {}

bool Search::out_of_time() const { return std::chrono::steady_clock::now() - start_ > time_limit_; }

const Mismatch* Search::wrong_element() const {
  const auto& mismatch = best_.failure.mismatch;
  return focus_ < 0 && mismatch && mismatch->output == Output::y ? &*mismatch : nullptr;
}

bool Search::attempt(const Edit& edit) {
  if (out_of_time()) return false;
  const bool was_invalid = is_invalid(focus());
  const auto apply = [&](Case& call) {
    return is_invalid(call) == was_invalid && edit(call) && is_invalid(call) == was_invalid;
  };
  Case candidate = best_.input;
  if (!apply(focus_ < 0 ? candidate : candidate.earlier[focus_])) return false;
  for (std::size_t i = 0; focus_ == kAllCalls && i < candidate.earlier.size(); ++i) {
    if (!apply(candidate.earlier[i])) return false;
  }
  if (candidate == best_.input) return false;
  auto failure = still_fails_(candidate);
  if (!failure) return false;
  best_ = {std::move(candidate), std::move(*failure)};
  ++improvements_;
  return true;
}

Reproducer shrink(Reproducer start, const StillFails& still_fails, std::chrono::duration<double> time_limit) {
  constexpr int kMaxRounds = 8;
  Search search(std::move(start), still_fails, time_limit);
  try {
    for (int round = 0; round < kMaxRounds; ++round) {
      const std::int64_t before = search.improvements();
      drop_earlier_calls(search);
      const auto earlier = static_cast<int>(search.best().input.earlier.size());
      for (int call = earlier > 0 ? Search::kAllCalls : Search::kLastCall; call < earlier; ++call)
        run_passes(search, call);
      if (search.improvements() == before) break;
    }
  } catch (const Interrupted&) {
    return search.best();
  }
  return search.best();
}

}  // namespace quantfuzz::harness
