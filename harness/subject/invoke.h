// The kernel's side of one call. Request and Reply are plain data, so they can be sent between processes.
#pragma once

#include <array>
#include <optional>

#include "harness/base/code_address.h"
#include "harness/subject/region.h"
#include "harness/subject/subject.h"

namespace quantfuzz::harness {

// This text appears in the detail of every failure that a sanitizer saw.
inline constexpr const char* kSanitizerReport = "reported by a sanitizer";

// How much on either side of a tensor is poisoned before a call, and checked after it.
inline constexpr std::int64_t kPaddingBytes = 512;

// The memory for each tensor, by slot. Only the slots of the subject's operator have a Region.
using Regions = std::array<std::optional<Region>, kSlotCount>;

struct PlacedTensor {
  bool present = false;
  DType dtype{};
  std::int32_t rank = 0;
  std::int64_t count = 0;
  std::int64_t start = 0;     // Within its region.
  std::int64_t capacity = 0;  // Of its region.
  std::int64_t bytes = 0;
  std::array<std::int64_t, kMaxRank> shape{};
  Layout layout;
  View view;
  std::int64_t row_stride = 0;  // In elements.
  std::int64_t column_stride = 0;

  [[nodiscard]] std::int64_t end() const { return start + bytes; }
  [[nodiscard]] std::int64_t padding_before() const { return std::min(start, kPaddingBytes); }
  [[nodiscard]] std::int64_t padding_after(std::int64_t overread = 0) const {
    return std::min(capacity - end(), overread + kPaddingBytes);
  }
};

struct Request {
  std::size_t variant = 0;
  Attrs attrs;
  std::int32_t cores = 1;
  std::int64_t tile_columns = 0;
  std::array<PlacedTensor, kSlotCount> tensors;
  std::uint8_t poison = 0;  // The bytes around the inputs.
  std::uint8_t fill = 0;    // The bytes in and around the outputs.
};

// Every qf2_call is one of these, so that an adaptor that copies tensors can place them in the same way.
struct PlacedCall : qf2_call {
  const Request& request;
};

// A byte at or near a tensor, counted from the tensor's first.
struct Access {
  std::size_t slot;
  std::int64_t byte;
};

struct Reply {
  static constexpr std::int64_t kNoPosition = INT64_MIN;
  // `out_of_memory` is the machine's fault, not the kernel's.
  enum class Ending : std::uint8_t { returned, signalled, exited, sanitizer, hung, out_of_memory };

  Ending ending = Ending::returned;
  int code = 0;  // The status, the signal or the exit status.

  std::optional<Access> fault;  // The faulting address, if it is near a tensor.
  std::optional<CodeAddress> fault_at;
  std::uint64_t float_control_before = 0;
  std::uint64_t float_control_after = 0;
  qf2_details details{sizeof(qf2_details), kNoPosition};

  [[nodiscard]] bool declined() const { return ending == Ending::returned && code == QF_UNSUPPORTED; }
  void set_message(std::string_view text) {
    details.message[text.copy(details.message, QF_MESSAGE_SIZE - 1)] = '\0';
  }
};

// Calls the kernel in this process, and restores the floating-point control state after it.
Reply invoke(const Subject& subject, const Request& request, const Regions& regions);

}  // namespace quantfuzz::harness
