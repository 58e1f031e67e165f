#pragma once

#include "harness/generate/opening.h"
#include "harness/generate/work_tiles.h"

namespace quantfuzz::harness {

struct StreamOptions {
  std::uint64_t seed = 1;
  Sizes sizes = Sizes::large;
  std::optional<OpeningOptions> opening;  // If set, the directed pass begins with those cases.
  // Only the families of release 1, whose cases grew without a bound to fit a filter.
  bool as_release1 = false;
};

// The cases of a check: the directed pass, whose families are the same for every seed, then generated cases
// without end.
class CaseStream {
 public:
  CaseStream(const Subject& subject, const StreamOptions& options);
  CaseStream(const CaseStream&) = delete;
  CaseStream& operator=(const CaseStream&) = delete;

  // Nothing when the pass is over.
  std::optional<Case> next_directed();
  // Nothing when every edge of these tiles has been tried. Only the first call reads them.
  std::optional<Case> next_at_work_tiles(const WorkTiles& tiles);
  // Nothing if the subject seems to admit no case at all.
  std::optional<Case> next_generated();

  // Whether the next case must follow the last in the same process.
  [[nodiscard]] bool has_successor() const { return step_ > 0; }
  [[nodiscard]] const Space& space() const { return space_; }
  // How many of `wanted` generated cases are affordable, if the filter lists only large shapes.
  [[nodiscard]] std::int64_t affordable(std::int64_t wanted) const;
  [[nodiscard]] double directed_share_done() const;

 private:
  Space space_;
  std::vector<DirectedCase> directed_;
  std::size_t opening_size_ = 0;
  std::uint64_t opening_seed_ = 0;
  std::size_t position_ = 0;
  std::int64_t step_ = 0;  // 0 for the case itself, then its successors.
  std::optional<std::vector<CaseSpec>> at_work_tiles_;
  Random random_;
};

}  // namespace quantfuzz::harness
