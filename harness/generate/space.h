#pragma once

#include "harness/generate/signature.h"
#include "harness/generate/values.h"
#include "harness/subject/subject.h"

namespace quantfuzz::harness {

// A case before it has values.
struct CaseSpec {
  Signature signature;
  Shape shape;  // Only a request: build() adjusts it to the ranks and row lengths that the space allows.
  Granularity granularity = Granularity::tensor;
  std::int64_t axis = -1;
  std::int64_t group_size = 32;  // If the granularity is block.
  Shape block = {1, 32};         // If the granularity is tile: a request, aligned to the last dimensions.
  std::vector<std::int64_t> group_ends;  // If there is a group_index. Empty means a random split.
  Style style;
  std::int32_t cores = 1;
  std::int64_t tile_columns = 0;
  Placement placement;
  std::int64_t max_stored = kUsualPeriod;  // See fill_values().
};

// The cases that it makes sense to send to one subject.
class Space {
 public:
  // A filter may ask for longer rows than a spec has. The case then loses rows and groups, until it has no
  // more than `max_grown` elements or twice the spec's.
  explicit Space(const Subject& subject, std::int64_t max_grown = kMaxGrown);
  static constexpr std::int64_t kMaxGrown = 1 << 24;

  [[nodiscard]] const Operator& op() const { return *op_; }
  [[nodiscard]] const Filter& filter() const { return filter_; }
  [[nodiscard]] const ValueDomain& domain() const { return domain_; }
  [[nodiscard]] const std::vector<Signature>& signatures() const { return signatures_; }
  [[nodiscard]] const std::vector<Granularity>& granularities() const { return granularities_; }
  [[nodiscard]] const std::vector<int>& ranks() const { return ranks_; }
  // The only shapes of x; empty if the filter lists none.
  [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }
  [[nodiscard]] bool has(Granularity granularity) const;
  [[nodiscard]] bool has_groups() const { return !with_groups_.empty(); }
  [[nodiscard]] bool takes_invalid() const { return takes_invalid_; }
  [[nodiscard]] bool empty() const { return signatures_.empty() || granularities_.empty() || ranks_.empty(); }

  // A random spec with this shape, one core, and default tiles and placement. The space must not be empty.
  CaseSpec draw(Shape shape, Random& random) const;
  // One of the plainest cases: each `number` in turn has the next signature or granularity, the simplest
  // first. They find what a kernel takes if it declines nearly everything. The space must not be empty.
  [[nodiscard]] Case plain_case(std::int64_t number) const;
  // Gives the spec a group_index of this dtype. Requires has_groups().
  void use_groups(CaseSpec& spec, DType dtype, Random& random) const;
  // Builds a case with valid arguments. It may still trap or fall outside the filter: check with admits().
  Case build(const CaseSpec& spec, Random& random) const;
  // The shape of x that build() would give, unless it draws one of several blocks.
  [[nodiscard]] Shape shape_of(CaseSpec spec) const;
  // Whether x would have a size that the filter allows. Much quicker than building a large case.
  [[nodiscard]] bool admits_size(const CaseSpec& spec) const;
  [[nodiscard]] bool admits(const Case& input) const;

 private:
  void fit_granularity(CaseSpec& spec) const;
  void use_listed_shape(CaseSpec& spec) const;
  void draw_views(Case& input, Random& random) const;
  void fit_shape(CaseSpec& spec, Random& random) const;

  const Operator* op_;
  Filter filter_;
  ValueDomain domain_;
  bool takes_invalid_;
  std::int64_t max_grown_;
  std::vector<Signature> signatures_;
  std::vector<Signature> with_groups_;
  std::vector<Granularity> granularities_;
  std::vector<int> ranks_;
  std::vector<Shape> shapes_;
  // Of `ranks_`, those that a call may have without a block, and with one.
  std::array<std::vector<int>, 2> ranks_by_block_;
};

// For a subject that has no case, a sentence that names the terms of its filter without which it would; or
// "".
std::string conflicting_terms(const Subject& subject);

// Removes and returns the subjects for which the filter admits no case, as y_dtype=uint8 does for some
// operators. Throws InputError if no subject is left.
std::vector<Subject> remove_subjects_without_cases(std::vector<Subject>& subjects);

// The ends of `groups` groups that cover `rows` rows. Some are often empty.
std::vector<std::int64_t> random_group_ends(std::int64_t rows, std::int64_t groups, Random& random);

}  // namespace quantfuzz::harness
