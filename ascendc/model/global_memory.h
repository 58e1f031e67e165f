// Global memory during a launch: the tensors' bounds, the undefined bytes in them, and which core touched
// what.
#pragma once

#include <vector>

#include "ascendc/model/core.h"

namespace quantfuzz::ascend::model {

struct Region {
  enum class Role : std::uint8_t { input, output, workspace };
  const char* name;
  std::uint8_t* data;
  std::int64_t bytes;
  Role role;
  int element_bits = 8;
  std::int64_t row_elements = 0;
  // Empty while all is defined. Otherwise 0 for each byte, or the number of the site that stored it
  // undefined.
  std::vector<std::uint8_t> undefined;
};

// The largest piece of the first input that a core copied in, among those that left it more to copy.
struct WorkTile {
  std::int64_t rows = 0, columns = 0;
};

class GlobalMemory {
 public:
  explicit GlobalMemory(std::vector<Region> regions) : regions_(std::move(regions)) {}

  void read(Global from, Bytes to, std::int64_t bytes, Site at);
  void write(Global to, Bytes from, std::int64_t bytes, bool atomic, Site at);
  void note_copy_in(Global from, const Rows& rows);

  // Checks the accesses since the cores last met, and forgets them.
  void check_cores_apart();
  void check_outputs_defined() const;

  [[nodiscard]] bool cores_overlapped() const { return overlapped_; }
  [[nodiscard]] Site overlap_site() const { return overlap_site_; }
  [[nodiscard]] WorkTile work_tile() const { return tile_; }

 private:
  enum class Use : std::uint8_t { read, write, atomic };
  struct Access {
    const Region* region;
    std::int64_t begin, end;
    int core;
    Use use;
    Site at;
  };
  // The part of an access that lies inside its tensor: `bytes` bytes, `skipped` bytes from the access's
  // start.
  struct Part {
    Region* region;
    std::int64_t begin, skipped, bytes;
  };

  Region* region_of(const std::uint8_t* base);
  Part check(Global tensor, std::int64_t bytes, Use use, Site at);

  std::vector<Region> regions_;
  std::vector<Access> accesses_;
  std::vector<Site> undefined_sites_;
  bool overlapped_ = false;
  Site overlap_site_{};
  WorkTile tile_, last_copy_;
  int last_copy_core_ = -1;
};

GlobalMemory& global_memory();
// The regions of this thread's live Memory objects.
const std::vector<Region>& launcher_regions();

}  // namespace quantfuzz::ascend::model
