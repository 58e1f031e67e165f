#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "oracle/cast.h"

namespace quantfuzz::oracle {

using Shape = std::vector<std::int64_t>;
using Bits = std::vector<std::uint64_t>;  // One bit pattern for each element.

inline constexpr int kMaxRank = 16;  // The limit even for invalid calls. The operators accept at most 8.

// The product of the shape; nothing if a dimension is negative or the bytes could overflow 64 bits.
std::optional<std::int64_t> checked_count(const Shape& shape);
// The same, but throws std::invalid_argument.
std::int64_t element_count(const Shape& shape);
// The product of all dimensions but the last.
inline std::int64_t row_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end() - (shape.empty() ? 0 : 1), std::int64_t{1},
                         std::multiplies<>());
}

// An immutable tensor of bit patterns, cheap to copy. It may store only a pattern that repeats to fill the
// shape, which lets a case of 2^31 elements live in a few hundred bytes, in memory and in a file.
class Tensor {
 public:
  Tensor() = default;

  // `pattern` is cycled or cut to fill the shape.
  static Tensor from_bits(DType dtype, Shape shape, std::span<const std::uint64_t> pattern);
  // `data` holds every element, packed.
  static Tensor from_bytes(DType dtype, Shape shape, std::shared_ptr<const std::byte> data);
  // As from_bytes, for memory that the caller keeps alive.
  static Tensor borrow(DType dtype, Shape shape, const void* data);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t byte_size() const { return oracle::byte_size(dtype_, count_); }
  [[nodiscard]] bool is_one_element() const { return count_ == 1 && rank() <= 1; }

  // How many elements are stored, and their packed bytes.
  [[nodiscard]] std::int64_t period() const { return period_; }
  [[nodiscard]] std::span<const std::byte> stored_bytes() const;
  [[nodiscard]] Bits pattern() const;

  [[nodiscard]] std::uint64_t bits(std::int64_t index) const;
  // Copies the bits of the elements from `begin` on into `out`. Not for int64.
  void read(std::int64_t begin, std::span<std::uint32_t> out) const;
  // Writes byte_size() bytes.
  void copy_to(std::byte* out) const;

  // The same dtype and shape with other values.
  [[nodiscard]] Tensor with_repeated_bits(std::span<const std::uint64_t> pattern) const;
  // A deep copy, which stays valid after borrowed memory is gone.
  [[nodiscard]] Tensor owned() const;

  bool operator==(const Tensor& other) const;

 private:
  DType dtype_ = DType::float32;
  Shape shape_{0};
  std::int64_t count_ = 0;
  std::int64_t period_ = 0;
  std::shared_ptr<const std::byte> data_;
};

// The nearest values in another dtype.
Tensor converted(const Tensor& tensor, DType dtype);

// Every element of a tensor of integers.
std::vector<std::int64_t> integer_values(const Tensor& tensor);

}  // namespace quantfuzz::oracle
