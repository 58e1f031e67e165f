#pragma once

#include "harness/generate/directed.h"
#include "harness/generate/work_tiles.h"

namespace quantfuzz::harness {

// The cases of a check: the directed pass, the same for every seed, then generated cases without end.
class CaseStream {
 public:
  // With `unbounded`, a filter's `row_multiple` may make cases far larger than `sizes`, as in release 1.
  CaseStream(const Subject& subject, std::uint64_t seed, Sizes sizes, bool unbounded = false);
  CaseStream(const CaseStream&) = delete;
  CaseStream& operator=(const CaseStream&) = delete;

  // Nothing when the pass is over.
  std::optional<Case> next_directed();
  // Nothing when every edge of these tiles has been tried. Only the first call reads them.
  std::optional<Case> next_at_work_tiles(const WorkTiles& tiles);
  // Nothing if the subject seems to admit no case at all.
  std::optional<Case> next_generated();

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] double directed_share_done() const;

 private:
  Space space_;
  std::vector<DirectedCase> directed_;
  std::size_t position_ = 0;
  std::int64_t step_ = 0;  // 0 for the case itself, then its successors.
  std::optional<std::vector<CaseSpec>> at_work_tiles_;
  Random random_;
};

}  // namespace quantfuzz::harness
