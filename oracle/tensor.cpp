#include "oracle/tensor.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "oracle/vectorized.h"

namespace quantfuzz::oracle {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are little-endian");

std::shared_ptr<std::byte> allocate(std::int64_t size) {
  auto block = std::make_shared<std::byte[]>(static_cast<std::size_t>(size));
  return {block, block.get()};
}

template <class Stored, class Wide>
void widen(const std::byte* from, std::int64_t first, std::int64_t count, Wide* to) {
  for (std::int64_t i = 0; i < count; ++i) {
    Stored value;
    std::memcpy(&value, from + (first + i) * std::int64_t{sizeof value}, sizeof value);
    to[i] = static_cast<Wide>(value);
  }
}

template <class Wide>
[[gnu::always_inline]] inline void unpack(DType dtype, const std::byte* from, std::int64_t first,
                                          std::int64_t count, Wide* to) {
  switch (info(dtype).stored_bits) {
    case 8: return widen<std::uint8_t>(from, first, count, to);
    case 16: return widen<std::uint16_t>(from, first, count, to);
    case 32: return widen<std::uint32_t>(from, first, count, to);
    case 64: return widen<std::uint64_t>(from, first, count, to);
    case 4:
      for (std::int64_t i = first; i < first + count; ++i) {
        *to++ = (std::to_integer<unsigned>(from[i >> 1]) >> ((i & 1) * 4)) & 0xF;
      }
      return;
    default: throw std::logic_error("unknown width of an element");
  }
}

template <class Stored>
void narrow(std::span<const std::uint64_t> from, std::uint64_t mask, std::byte* to) {
  for (const std::uint64_t bits : from) {
    const auto value = static_cast<Stored>(bits & mask);
    std::memcpy(to, &value, sizeof value);
    to += sizeof value;
  }
}

void pack(DType dtype, std::span<const std::uint64_t> from, std::byte* to) {
  const std::uint64_t mask = bit_mask(dtype);
  switch (info(dtype).stored_bits) {
    case 8: return narrow<std::uint8_t>(from, mask, to);
    case 16: return narrow<std::uint16_t>(from, mask, to);
    case 32: return narrow<std::uint32_t>(from, mask, to);
    case 64: return narrow<std::uint64_t>(from, mask, to);
    case 4:
      for (std::size_t i = 0; i < from.size(); i += 2) {
        const std::uint64_t high = i + 1 < from.size() ? from[i + 1] & 0xF : 0;
        to[i / 2] = static_cast<std::byte>((from[i] & 0xF) | high << 4);
      }
      return;
    default: throw std::logic_error("unknown width of an element");
  }
}

}  // namespace

std::optional<std::int64_t> checked_count(const Shape& shape) {
  // A dimension of 0 counts as 1 here, so that no product of some of the dimensions can overflow either.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t dim : shape) {
    empty |= dim == 0;
    if (dim < 0 || __builtin_mul_overflow(product, std::max<std::int64_t>(dim, 1), &product) ||
        product > INT64_MAX / 16) {
      return std::nullopt;
    }
  }
  return empty ? 0 : product;
}

std::int64_t element_count(const Shape& shape) {
  if (const auto count = checked_count(shape)) return *count;
  throw std::invalid_argument(fmt::format("shape {} is negative or too large", shape));
}

Tensor Tensor::from_bits(DType dtype, Shape shape, std::span<const std::uint64_t> pattern) {
  Tensor tensor = from_bytes(dtype, std::move(shape), nullptr);
  if (pattern.empty() && tensor.count_ > 0) throw std::invalid_argument("no values to fill the tensor with");
  tensor.period_ = std::min(tensor.count_, static_cast<std::int64_t>(pattern.size()));
  auto data = allocate(oracle::byte_size(dtype, tensor.period_));
  pack(dtype, pattern.first(tensor.period_), data.get());
  tensor.data_ = std::move(data);
  return tensor;
}

Tensor Tensor::from_bytes(DType dtype, Shape shape, std::shared_ptr<const std::byte> data) {
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.count_ = tensor.period_ = element_count(shape);
  tensor.shape_ = std::move(shape);
  tensor.data_ = std::move(data);
  return tensor;
}

Tensor Tensor::borrow(DType dtype, Shape shape, const void* data) {
  return from_bytes(dtype, std::move(shape), {std::shared_ptr<void>(), static_cast<const std::byte*>(data)});
}

std::span<const std::byte> Tensor::stored_bytes() const {
  return {data_.get(), static_cast<std::size_t>(oracle::byte_size(dtype_, period_))};
}

Bits Tensor::pattern() const {
  Bits all(period_);
  unpack(dtype_, data_.get(), 0, period_, all.data());
  return all;
}

std::uint64_t Tensor::bits(std::int64_t index) const {
  std::uint64_t value = 0;
  unpack(dtype_, data_.get(), index < period_ ? index : index % period_, 1, &value);
  return value;
}

void Tensor::read(std::int64_t begin, std::span<std::uint32_t> out) const {
  if (out.size() == 1) {
    out[0] = static_cast<std::uint32_t>(bits(begin));
    return;
  }
  const std::int64_t first = begin < period_ || out.empty() ? begin : begin % period_;
  const std::int64_t once = std::min(period_, std::ssize(out));
  const std::int64_t head = std::min(period_ - first, once);
  vectorized([=, dtype = dtype_, data = data_.get()] {
    unpack(dtype, data, first, head, out.data());
    unpack(dtype, data, 0, once - head, out.data() + head);
  });
  for (std::int64_t done = once; done < std::ssize(out); done *= 2)
    std::copy_n(out.begin(), std::min(done, std::ssize(out) - done), out.begin() + done);
}

void Tensor::copy_to(std::byte* out) const {
  if (count_ == 0) return;
  auto done = static_cast<std::int64_t>(stored_bytes().size());
  if (is_packed(dtype_) && period_ % 2 == 1 && period_ < count_) {
    // An odd number of 4-bit elements ends in mid-byte, so double the period before copying bytes.
    Bits twice(2 * period_);
    for (std::int64_t i = 0; i < 2 * period_; ++i) twice[i] = bits(i);
    return with_repeated_bits(twice).copy_to(out);
  }
  std::memcpy(out, data_.get(), done);
  // The source of the copies stops growing while it still fits in the cache.
  constexpr std::int64_t kCachedBytes = 1 << 16;
  const std::int64_t total = byte_size();
  for (std::int64_t source = done; done < total; source = source < kCachedBytes ? done : source) {
    std::memcpy(out + done, out, std::min(source, total - done));
    done += source;
  }
}

Tensor Tensor::with_repeated_bits(std::span<const std::uint64_t> pattern) const {
  return from_bits(dtype_, shape_, pattern);
}

Tensor Tensor::owned() const {
  Tensor copy = *this;
  const auto bytes = stored_bytes();
  auto data = allocate(static_cast<std::int64_t>(bytes.size()));
  std::ranges::copy(bytes, data.get());
  copy.data_ = std::move(data);
  return copy;
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || shape_ != other.shape_) return false;
  // Two periodic sequences that agree for the sum of their periods agree for ever.
  for (std::int64_t i = 0; i < std::min(count_, period_ + other.period_); ++i) {
    if (bits(i) != other.bits(i)) return false;
  }
  return true;
}

Tensor converted(const Tensor& tensor, DType dtype) {
  if (dtype == tensor.dtype()) return tensor;
  Bits bits = tensor.pattern();
  for (std::uint64_t& each : bits) each = encode_nearest(decode(tensor.dtype(), each), dtype);
  return Tensor::from_bits(dtype, tensor.shape(), bits);
}

std::vector<std::int64_t> integer_values(const Tensor& tensor) {
  const Bits stored = tensor.pattern();
  std::vector<std::int64_t> values(tensor.count());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = i < stored.size() ? ordinal(tensor.dtype(), stored[i]) : values[i - stored.size()];
  return values;
}

}  // namespace quantfuzz::oracle
