#include "harness/generate/case_stream.h"

#include <algorithm>

#include "harness/generate/generated.h"

namespace quantfuzz::harness {

constexpr std::int64_t kMaxGrownIfSmall = 1 << 17;

// With listed shapes every case may be large, so the directed pass ends after this many elements.
constexpr std::int64_t kMaxListedElements = 1 << 27;
constexpr std::size_t kMinListedCases = 24;

CaseStream::CaseStream(const Subject& subject, const StreamOptions& options)
    : space_(subject, options.as_release1
                          ? INT64_MAX
                          : (options.sizes == Sizes::small ? kMaxGrownIfSmall : Space::kMaxGrown)),
      random_(options.seed) {
  const OpeningOptions opening = options.opening.value_or(OpeningOptions{options.seed});
  if (options.opening || !space_.shapes().empty()) directed_ = opening_cases(space_, opening);
  opening_size_ = directed_.size();
  opening_seed_ = opening.seed;
  std::ranges::move(directed_cases(space_, options.sizes, options.as_release1),
                    std::back_inserter(directed_));
  std::int64_t elements = 0;
  for (std::size_t i = 0; i < directed_.size() && !space_.shapes().empty(); ++i) {
    elements += element_count(space_.shape_of(directed_[i].spec));
    if (elements > kMaxListedElements && i >= kMinListedCases) directed_.resize(i);
  }
}

std::int64_t CaseStream::affordable(std::int64_t wanted) const {
  if (space_.shapes().empty()) return wanted;
  const std::int64_t least = std::ranges::min(space_.shapes() | std::views::transform(element_count));
  return std::min(wanted, kMaxListedElements / 8 / std::max<std::int64_t>(least, 1));
}

std::optional<Case> CaseStream::next_directed() {
  while (position_ < directed_.size()) {
    const DirectedCase& directed = directed_[position_];
    // Skip a case of the wrong size before building it, unless `finish` may reshape it or calls follow it.
    if (!directed.finish && calls_after(directed) == 0 && !space_.admits_size(directed.spec)) {
      ++position_;
      continue;
    }
    const std::int64_t successor = directed.edit_for_repeat ? 0 : step_;
    Random random((position_ << 8 | (directed.keeps_values ? 0 : successor)) +
                  (position_ < opening_size_ ? opening_seed_ << 32 : 0));
    Case input = space_.build(successor == 0 ? directed.spec : directed.successors[successor - 1], random);
    if (directed.finish) directed.finish(input, random);
    if (directed.edit_for_repeat && step_ > 0) directed.edit_for_repeat(input, random);
    // The judge's second call flips at_start, so flipping it here too reuses that call's addresses.
    if (step_ % 2 == 1) input.placement.at_start = !input.placement.at_start;
    if (step_++ == calls_after(directed)) {
      step_ = 0;
      ++position_;
    }
    if (space_.admits(input)) return input;
  }
  return std::nullopt;
}

std::optional<Case> CaseStream::next_at_work_tiles(const WorkTiles& tiles) {
  // Not `random_`: the generated cases must not depend on what the kernel reports.
  Random random(at_work_tiles_ ? at_work_tiles_->size() : 0);
  if (!at_work_tiles_) at_work_tiles_ = tiles.edge_cases(space_, random);
  while (!at_work_tiles_->empty()) {
    Case input = space_.build(at_work_tiles_->back(), random);
    at_work_tiles_->pop_back();
    if (space_.admits(input)) return input;
  }
  return std::nullopt;
}

std::optional<Case> CaseStream::next_generated() {
  constexpr int kTries = 10000;
  constexpr std::int64_t kMaxFloor = 1 << 26;
  for (int attempt = 0; attempt < kTries && !space_.empty(); ++attempt) {
    const std::int64_t usual = random_.one_in(64) ? 1 << 17 : random_.pick({64, 512, 512, 4096});
    const std::int64_t max_elements =
        std::max(usual, 4 * std::min(space_.filter().min_elements(), kMaxFloor));
    Case input = generated_case(space_, max_elements, random_);
    if (space_.admits(input)) return input;
  }
  return std::nullopt;
}

double CaseStream::directed_share_done() const {
  return directed_.empty() ? 1 : ratio(position_, directed_.size());
}

}  // namespace quantfuzz::harness
