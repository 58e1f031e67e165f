// The generators and assertions that a property uses. Choices come from RapidCheck, so it can shrink them.
#pragma once

#include <rapidcheck.h>

#include <map>

#include "harness/generate/space.h"
#include "harness/judge/reproducer.h"
#include "props/property.h"

namespace quantfuzz::props {

// Grows with RapidCheck's size, and shrinks towards `lowest`.
std::int64_t arbitrary_size(std::int64_t lowest, std::int64_t highest);
// Uniform at every size, and shrinks towards the first.
std::size_t arbitrary_index(std::size_t count);

inline double value_at(const Tensor& tensor, std::int64_t index) {
  return decode(tensor.dtype(), tensor.bits(index));
}
// Fails the property, and shows the case, unless the condition holds.
void require(bool condition, std::string_view problem, std::int64_t element, const Case& input);

class Trial {
 public:
  explicit Trial(Judge& judge) : judge_(judge), space_(judge.subject()) {}

  [[nodiscard]] const Space& space() const { return space_; }

  // Dtypes, modes, a shape of `rank` (or of any), groups, cores, tiles and placement.
  [[nodiscard]] CaseSpec arbitrary_spec(int rank = 0) const;
  // Builds a case with random values, and tags it for RapidCheck's distribution report.
  [[nodiscard]] Case build(const CaseSpec& spec) const;
  static Random arbitrary_random();

  // Fails the property unless the judge passes the case.
  void require_passes(const Case& input);
  // The outputs of each variant. Fails the property if a call does not succeed.
  std::vector<Outputs> run(const Case& input);
  // As run(), but calls the first port that takes the case in place of the subject.
  std::vector<Outputs> run_port(const Case& input);

  [[nodiscard]] const std::optional<Reproducer>& last_failure() const { return last_failure_; }

 private:
  Judge& judge_;
  Space space_;
  std::map<std::size_t, Runner> other_ports_;
  std::optional<Reproducer> last_failure_;
};

}  // namespace quantfuzz::props
