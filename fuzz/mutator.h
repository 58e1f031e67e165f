// The custom mutator and crossover. They work on a Case, and know operators only by their declarations.
#pragma once

#include <optional>
#include <string>

#include "harness/generate/space.h"
#include "harness/generate/work_tiles.h"

namespace quantfuzz::fuzz {

using namespace harness;

class Mutator {
 public:
  explicit Mutator(const Subject& subject);

  // Both return a fuzzer input of at most `max_bytes` that the subject admits, or nothing if a few tries
  // found none. Without a parent, mutate() generates a new case.
  std::optional<std::string> mutate(const std::optional<Case>& parent, std::size_t max_bytes,
                                    Random& random) const;
  std::optional<std::string> cross(const Case& first, const Case& second, std::size_t max_bytes,
                                   Random& random) const;

  [[nodiscard]] const Space& space() const { return space_; }
  WorkTiles& work_tiles() { return work_tiles_; }

 private:
  std::optional<Case> at_known_size(Random& random) const;
  std::optional<std::string> finish(Case child, std::int64_t budget, std::size_t max_bytes,
                                    Random& random) const;

  Space space_;
  WorkTiles work_tiles_;
};

}  // namespace quantfuzz::fuzz
