#include "kernels/group_index.h"

#include <algorithm>

#include "kernels/parallel.h"

namespace quantfuzz::internal {
namespace {

// The order of the checks decides which error is reported. The Ascend C kernel applies each rule to a whole
// batch of int32 entries before the next rule. It checks int64 entries one at a time, as batches of one.
template <typename Index>
constexpr std::size_t kBatch = sizeof(Index) == 4 ? 256 : 1;

template <typename Index>
Status check_batch(std::span<const Index> ends, Range batch, std::int64_t rows) {
  const auto refusal = [](Reason reason, std::size_t entry, const char* message) {
    return Status{reason, static_cast<std::int64_t>(entry), message};
  };
  for (std::size_t e = batch.begin; e < batch.end; ++e) {
    if (ends[e] < 0) return refusal(Reason::group_index_negative, e, "group_index has a negative entry");
  }
  for (std::size_t e = batch.begin; e < batch.end; ++e) {
    if (ends[e] > rows)
      return refusal(Reason::group_index_exceeds_rows, e, "group_index exceeds the rows of x");
  }
  for (std::size_t e = std::max<std::size_t>(batch.begin, 1); e < batch.end; ++e) {
    if (ends[e] < ends[e - 1]) return refusal(Reason::group_index_decreasing, e, "group_index decreases");
  }
  return {};
}

template <typename Index>
Status check_groups(std::span<const Index> ends, std::int64_t rows) {
  if (ends.empty()) return {Reason::no_groups, -1, "group_index is empty"};
  if (ends.size() > 1) {
    for (std::size_t begin = 0; begin < ends.size(); begin += kBatch<Index>) {
      const Status status = check_batch(ends, {begin, std::min(begin + kBatch<Index>, ends.size())}, rows);
      if (!status.ok()) return status;
    }
  }
  if (ends.back() != rows) {
    return {Reason::group_index_last_mismatch, static_cast<std::int64_t>(ends.size()) - 1,
            "the last entry of group_index must be the number of rows of x"};
  }
  return {};
}

// Calls body(entries), with a span of the tensor's own integer type.
template <class Body>
auto with_entries(const TensorView& group_index, const Body& body) {
  const auto count = static_cast<std::size_t>(group_index.shape[0]);
  return group_index.dtype == DType::int32
             ? body(std::span(static_cast<const std::int32_t*>(group_index.data), count))
             : body(std::span(static_cast<const std::int64_t*>(group_index.data), count));
}

}  // namespace

Status check_group_index(const TensorView& group_index, std::int64_t rows) {
  return with_entries(group_index, [&](auto ends) { return check_groups(ends, rows); });
}

std::size_t group_of_row(const TensorView& group_index, std::size_t row) {
  return with_entries(group_index, [&](auto ends) {
    return std::upper_bound(ends.begin(), ends.end(), static_cast<std::int64_t>(row)) - ends.begin();
  });
}

}  // namespace quantfuzz::internal
