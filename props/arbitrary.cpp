#include "harness/generate/blocks.h"
#include "harness/generate/generated.h"
#include "props/trial.h"

namespace quantfuzz::props {
namespace {

template <class Range>
auto arbitrary_element(const Range& range) {
  return range[arbitrary_index(std::size(range))];
}

// Group ends. Groups are small or empty, and sometimes more numerous than one validation batch.
std::vector<std::int64_t> arbitrary_group_ends() {
  const std::int64_t groups = arbitrary_index(8) == 7 ? arbitrary_size(120, 600) : arbitrary_size(1, 8);
  auto ends = *rc::gen::container<std::vector<std::int64_t>>(
      groups, rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, 4)));
  for (std::size_t i = 1; i < ends.size(); ++i) ends[i] += ends[i - 1];
  return ends;
}

std::int64_t arbitrary_row_length(const Operator& op, std::int64_t rows) {
  const std::size_t kind = arbitrary_index(16);
  if (kind == 15 && rows <= 16 && !op.source_tiles.empty())
    return arbitrary_element(op.source_tiles) + arbitrary_size(-1, 70);
  if (kind >= 11 && rows <= 100) return 16 * arbitrary_size(1, 32) + arbitrary_element(std::array{0, -1, 1});
  return arbitrary_size(1, rows > 100 ? 8 : 80);
}

std::string row_class(std::int64_t length) {
  if (length > 4000) return "rows at a source tile";
  return length < 16 ? "short rows" : (length % 16 == 0 ? "whole vectors" : "rows with a tail");
}

}  // namespace

std::int64_t arbitrary_size(std::int64_t lowest, std::int64_t highest) {
  return *rc::gen::inRange(lowest, highest + 1);
}

std::size_t arbitrary_index(std::size_t count) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, count));
}

Random Trial::arbitrary_random() {
  return Random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>())));
}

CaseSpec Trial::arbitrary_spec(int rank) const {
  CaseSpec spec{arbitrary_element(space_.signatures())};
  spec.granularity = arbitrary_element(space_.granularities());
  if (rank == 0) rank = arbitrary_index(3) < 2 ? 2 : arbitrary_element(space_.ranks());
  for (int dim = 1; dim < rank; ++dim) spec.shape.push_back(arbitrary_size(1, rank == 2 ? 12 : 3));
  if (spec.signature.has(TensorKind::index)) {
    spec.group_ends = arbitrary_group_ends();
    spec.shape = {spec.group_ends.back()};
  }
  spec.shape.push_back(arbitrary_row_length(space_.op(), element_count(spec.shape)));
  spec.axis = -1 - static_cast<std::int64_t>(arbitrary_index(rank)) + (arbitrary_index(2) == 0 ? 0 : rank);
  spec.group_size = arbitrary_element(std::array{32, 64, 1, 2, 5, 16, 33});

  Random random = arbitrary_random();
  spec.style = Style::draw(random);
  if (spec.granularity == Granularity::tile) spec.block = random_extents(random);
  if (arbitrary_index(2) == 1) vary_execution(spec, random);
  return spec;
}

Case Trial::build(const CaseSpec& spec) const {
  Random random = arbitrary_random();
  Case input = space_.build(spec, random);
  RC_TAG(row_class(input.x().shape().back()));
  RC_TAG(std::string(name(input.x().dtype())));
  return input;
}

}  // namespace quantfuzz::props
