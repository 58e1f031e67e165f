// How a kernel stores the tensors of a call. The oracle and the judge see only logical tensors.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/storage/packing.h"

namespace quantfuzz::harness {

// The tensor that holds quantized values: y, or x for an operator that dequantizes.
const oracle::TensorSpec& codes_of(const oracle::Operator& op);

struct Storage {
  static constexpr std::array<std::string_view, 3> kKeys = {"layout", "scale_layout", "offset_layout"};

  std::array<std::optional<Layout>, kKeys.size()> layouts;  // In the order of kKeys.

  // `key` is one of kKeys. Throws InputError for a layout that does not suit it.
  void set(std::string_view key, std::string_view layout);
  // As a filter names it.
  [[nodiscard]] std::string terms() const;
  [[nodiscard]] bool is_named() const { return *this != Storage{}; }
  [[nodiscard]] bool has_ggml_blocks() const { return layouts[0] == Layout{Layout::ggml}; }

  // The layout of the tensor `spec`. An offset follows the scale unless it has a layout of its own.
  [[nodiscard]] Layout layout_for(const oracle::Operator& op, const oracle::TensorSpec& spec) const;
  // Why the call cannot be stored in this way, or "". The call may be invalid.
  [[nodiscard]] std::string complaint(const oracle::Call& call) const;
  // Requires that there is no complaint(). Nothing if the call lacks the tensor.
  [[nodiscard]] std::optional<Packing> packing(const oracle::Call& call,
                                               const oracle::TensorSpec& spec) const;
  // The whole buffer of an input, as the array that a library keeps. Padding holds `poison`.
  [[nodiscard]] oracle::Tensor stored_input(const oracle::Call& call, const oracle::TensorSpec& spec,
                                            std::byte poison) const;
  // The same for an output. Padding holds 0.
  [[nodiscard]] oracle::Tensor stored_output(const oracle::Call& call, const oracle::Outputs& outputs,
                                             const oracle::TensorSpec& spec) const;

  bool operator==(const Storage&) const = default;
};

// Whether the tensor lies in the buffer of the codes, and has none of its own.
inline bool lies_among_codes(const Layout& layout, const oracle::TensorSpec& spec) {
  return layout.kind == Layout::ggml && spec.kind != oracle::TensorKind::data;
}

// For a report: "byte 3 of y has spare bits that are not 0".
std::string dirty_byte_text(std::string_view tensor, const Layout& layout, std::int64_t byte);

}  // namespace quantfuzz::harness
