#pragma once

#include "harness/case/filter.h"

namespace quantfuzz::harness {

// A combination of dtypes and modes: everything that picks a kernel's code path, short of shapes.
struct Signature {
  const Operator* op = nullptr;
  std::array<std::optional<DType>, kMaxInputs> dtypes;  // By slot; nothing for an absent input.
  Attrs attrs;
  // Some dtypes and modes go only with a block, and some only without.
  bool needs_block = false;
  bool refuses_block = false;

  // The dtype of the input that Operator::given(kind) returns.
  std::optional<DType>& dtype(TensorKind kind) {
    return dtypes[op->given_numbers[static_cast<std::size_t>(kind)]];
  }
  [[nodiscard]] std::optional<DType> dtype(TensorKind kind) const {
    return dtypes[op->given_numbers[static_cast<std::size_t>(kind)]];
  }
  [[nodiscard]] DType x_dtype() const { return *dtypes[0]; }
  [[nodiscard]] bool has(TensorKind kind) const { return dtype(kind).has_value(); }
  [[nodiscard]] bool has_packed_dtype() const { return is_packed(x_dtype()) || is_packed(attrs.y_dtype); }
  // Nothing for a key that a signature does not fix, such as the axis.
  [[nodiscard]] std::optional<std::int64_t> value_of(const FilterKey& key) const;
  [[nodiscard]] bool allows(Granularity granularity) const {
    return granularity == Granularity::tile ? !refuses_block : !needs_block;
  }
  // In how many keys the two differ.
  [[nodiscard]] int distance_to(const Signature& other) const;
};

// Every signature of the operator that the oracle accepts and the filter allows, the simplest first.
std::vector<Signature> legal_signatures(const Operator& op, const Filter& filter = {});

// A call of this signature in which every input has the right shape and holds zeros.
// `groups` is the length of group_index, if there is one. attrs.axis and attrs.block must suit the
// granularity.
Case blank_case(const Signature& signature, const Shape& shape, Granularity granularity,
                std::int64_t groups = 1);

}  // namespace quantfuzz::harness
