#pragma once

#include "harness/case/filter.h"

namespace quantfuzz::harness {

// A combination of dtypes and modes: everything that picks a kernel's code path, short of shapes.
struct Signature {
  std::array<std::optional<DType>, kInputs.size()> dtypes;  // By slot; nothing for an absent input.
  Attrs attrs;

  [[nodiscard]] DType x_dtype() const { return *dtypes[slot_of(Input::x)]; }
  [[nodiscard]] bool has(Input input) const { return dtypes[slot_of(input)].has_value(); }
  [[nodiscard]] bool has_packed_dtype() const { return is_packed(x_dtype()) || is_packed(attrs.y_dtype); }
  // Nothing for a facet that a signature does not fix, such as the axis.
  [[nodiscard]] std::optional<std::int64_t> value_of(const FilterKey& key) const;
  [[nodiscard]] bool allowed_by(const Filter& filter, const Operator& op) const;
};

// Every one that the oracle accepts, the simplest first.
const std::vector<Signature>& legal_signatures(const Operator& op);

// A call of this signature in which every input has the right shape and holds zeros.
// `groups` is the length of group_index, if there is one. attrs.axis and attrs.group_size must suit the
// granularity.
Case blank_case(const Operator& op, const Signature& signature, const Shape& shape, Granularity granularity,
                std::int64_t groups = 1);

}  // namespace quantfuzz::harness
