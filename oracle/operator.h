// What an operator accepts and what it computes. Everything in the harness works from this description.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracle/stage.h"

namespace quantfuzz::oracle {

// The oracle's counterpart of Status.
struct Refusal {
  Reason reason = Reason::ok;
  std::int64_t position = -1;
  std::string message;

  explicit operator bool() const { return reason != Reason::ok; }
};

struct Operator {
  std::string_view name;
  int version = 1;                           // The contract version: see oracle/registry.h.
  std::vector<TensorSpec> inputs;            // x comes first.
  std::vector<Stage> stages;                 // Outputs are judged in this order.
  std::vector<std::string_view> attributes;  // Besides y_dtype.
  int min_rank = 1;
  int max_rank = 8;
  std::vector<Granularity> granularities;
  std::vector<Reason> traps;
  std::vector<std::int64_t> source_tiles;  // Row lengths at which the source kernel changes its path.

  // Why a call that meets the declarations above is invalid, or "". The inputs' shapes need no check here.
  std::string (*check_arguments)(const Call&) = nullptr;
  // The trap that the call hits, if any. Called only with valid arguments and a non-empty x.
  Refusal (*check_traps)(const Call&) = nullptr;
  // Picks a call's granularity, if the operator has several. Must accept invalid calls too.
  Granularity (*granularity)(const Call&) = nullptr;

  // The registry fills in the rest.
  std::size_t number = 0;                        // Permanent, and the same in every version.
  std::vector<TensorSpec> outputs;               // By their numbers, so y comes first.
  std::vector<const Attribute*> all_attributes;  // y_dtype, then `attributes`.
  const Operator* widened = nullptr;  // The definition in the next version that changes this operator.
  // For each TensorKind, the number of the input that given() returns.
  std::array<std::size_t, 5> given_numbers{};

  [[nodiscard]] const TensorSpec& y() const { return outputs.front(); }
  // x, the index, or the input that y's stage takes as its scale or offset. Null if there is none.
  [[nodiscard]] const TensorSpec* given(TensorKind kind) const;
  // The input or output in that slot, or null.
  [[nodiscard]] const TensorSpec* in_slot(std::size_t slot) const;
  // Whether the operator computes the scale that it applies, from the values in each tile.
  [[nodiscard]] bool computes_scale() const { return given(TensorKind::scale) == nullptr; }
  // The input that lies in x, or null.
  [[nodiscard]] const TensorSpec* second_half() const;
  [[nodiscard]] const TensorSpec* find_input(std::string_view input) const;
  [[nodiscard]] bool has_attribute(std::string_view attribute) const;
  [[nodiscard]] bool has_granularity(Granularity wanted) const;
  // The operator's definition in contract version `wanted`, or *this if that version is older than this one.
  [[nodiscard]] const Operator& in_version(int wanted) const;
};

// No input has this number, so a call's tensor there is always absent.
inline constexpr std::size_t kAbsentInput = kMaxInputs - 1;

inline std::optional<Tensor>& Call::given(TensorKind kind) {
  return inputs.slots[op->given_numbers[static_cast<std::size_t>(kind)]];
}
inline const std::optional<Tensor>& Call::given(TensorKind kind) const {
  return inputs.slots[op->given_numbers[static_cast<std::size_t>(kind)]];
}

// Why a kernel must refuse the call, if it must. Checks the arguments, then, unless x is empty, the traps.
Refusal validate(const Call& call);
// Whether validate() gives invalid_argument. Quicker than validate(), since it skips the traps.
bool is_invalid(const Call& call);

Granularity granularity_of(const Call& call);
// The tiles of the call's own granularity, and those of one of its tensors.
inline Tiling tiling_of(const Call& call) { return per_tile(call, granularity_of(call)); }
inline Tiling tiling_of(const Call& call, const TensorSpec& spec) {
  return spec.tiling(call, granularity_of(call));
}

// Whether a stage of the call takes that reduction.
bool reduces(const Call& call, Reduce::Kind kind);

// Nothing if the call lacks that tensor.
std::optional<DType> dtype_of(const Call& call, const TensorSpec& spec);

struct TensorType {
  DType dtype;
  Shape shape;
};
// The dtype and shape of a stage's result; nothing if the call lacks it. Works for invalid calls too, since a
// kernel needs output buffers before it can refuse.
std::optional<TensorType> result_type(const Call& call, const TensorSpec& result);

// The formula of a result whose stage is a Map. `call` is not invalid_argument.
Formula formula_of(const Call& call, const Recipe& recipe, const TensorSpec& result);
// The Inverse of y's stage. Only the call's dtypes and attributes matter.
inline Inverse inverse_of(const Call& call) { return std::get<Map>(call.op->y().stage->step).inverse(call); }

}  // namespace quantfuzz::oracle
