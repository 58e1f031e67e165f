#include "harness/files/fuzzer_input.h"

#include <algorithm>
#include <cstring>

namespace quantfuzz::harness {
namespace {

// The format names dtypes and modes by their permanent numbers, and operators, attributes, inputs and slots
// by their places in lists that only grow at the end. Nothing is taken modulo a list's length, and every list
// is counted, so an addition gives meaning only to bytes that were rejected before.

// The list of gaps also holds the views, under codes from this one on.
constexpr std::size_t kFirstViewCode = 64;

// Group ends are stored as differences, which take a byte each.
bool stores_differences(const TensorSpec& spec) { return spec.kind == TensorKind::index; }

// An int4 takes a whole byte.
std::size_t stored_width(DType dtype) { return static_cast<std::size_t>(byte_size(dtype, 1)); }

bool within_limits(const Shape& shape) {
  std::int64_t product = 1;
  for (const std::int64_t dim : shape) {
    if (dim > kMaxInputElements) return false;
    product *= std::max<std::int64_t>(dim, 1);
    if (product > kMaxInputElements) return false;
  }
  return shape.size() <= kMaxRank;
}

class Writer {
 public:
  template <class Number>
  void number(Number value) {
    auto left = static_cast<std::uint64_t>(value);
    for (; left >= 0x80; left >>= 7) bytes_ += static_cast<char>(left | 0x80);
    bytes_ += static_cast<char>(left);
  }

  void signed_number(std::int64_t value) {
    number(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }

  void tensor(const TensorSpec& spec, const Tensor& tensor) {
    number(spec.number);
    number(tensor.dtype());
    number(tensor.rank());
    for (const std::int64_t dim : tensor.shape()) number(dim);
    number(tensor.period());
    if (stores_differences(spec)) return differences(tensor);
    runs(tensor.pattern(), stored_width(tensor.dtype()));
  }

  std::string take() { return std::move(bytes_); }

 private:
  void differences(const Tensor& tensor) {
    std::uint64_t previous = 0;
    for (const std::uint64_t bits : tensor.pattern()) {
      const std::uint64_t value = is_integer(tensor.dtype()) ? ordinal(tensor.dtype(), bits) : bits;
      signed_number(static_cast<std::int64_t>(value - previous));
      previous = value;
    }
  }

  void runs(const Bits& bits, std::size_t width) {
    constexpr std::size_t kMinRepeat = 4;
    const auto repeat_at = [&](std::size_t first) {
      std::size_t end = first;
      while (first >= kRepeatDistance && end < bits.size() && bits[end] == bits[end - kRepeatDistance]) ++end;
      return end - first;
    };
    for (std::size_t first = 0; first < bits.size() && bytes_.size() <= kMaxInputBytes;) {
      std::size_t end = first;
      while (end < bits.size() && repeat_at(end) < kMinRepeat) ++end;
      number(end - first);
      std::size_t at = bytes_.size();
      bytes_.resize(at + (end - first) * width + sizeof(std::uint64_t));
      for (std::size_t i = first; i < end; ++i, at += width)
        std::memcpy(&bytes_[at], &bits[i], sizeof bits[i]);
      bytes_.resize(at);
      const std::size_t repeated = repeat_at(end);
      number(repeated);
      first = end + repeated;
    }
  }

  std::string bytes_;
};

// After the first error every number reads as 0, so callers need to check for errors only once, at the end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : left_(bytes) {}

  template <class Number>
  Number number(Number highest) {
    std::uint64_t value = 0;
    for (int shift = 0; require_bytes(1) && require(shift < 64); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(left_.front());
      left_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return require(value <= static_cast<std::uint64_t>(highest)) ? value : 0;
    }
    return 0;
  }

  std::int64_t signed_number() {
    const std::uint64_t value = number(UINT64_MAX);
    return static_cast<std::int64_t>(value >> 1 ^ (0 - (value & 1)));
  }

  void attribute(Call& call) {
    const Attribute& attribute = attributes()[number(attributes().size() - 1)];
    if (attribute.kind == Attribute::Kind::list) {
      Shape extents(number(kMaxRank));
      for (std::int64_t& extent : extents) extent = signed_number();
      if (require(call.op->has_attribute(attribute.name))) call.attrs.block = Block(extents);
      return;
    }
    const std::int64_t value = signed_number();
    const bool in_range = attribute.words.empty() || (value >= 0 && value < std::ssize(attribute.words));
    if (require(in_range && call.op->has_attribute(attribute.name))) attribute.set(call.attrs, value);
  }

  void tensor(Call& call) {
    // A kernel is promised the inputs that its operator declares, and no others.
    const TensorSpec* spec = call.op->in_slot(number(kMaxInputs - 1));
    if (!require(spec != nullptr)) return;
    const DType dtype = static_cast<DType>(number(number_formats().size() - 1));
    Shape shape(number(kMaxRank));
    for (std::int64_t& dim : shape) dim = number(kMaxInputElements);
    if (!require(within_limits(shape) && !call.inputs[*spec])) return;
    const std::int64_t count = element_count(shape);
    Bits bits(number(count));
    if (stores_differences(*spec)) {
      differences(bits);
    } else {
      runs(bits, stored_width(dtype));
    }
    if (require(count == 0 || !bits.empty()))
      call.inputs[*spec] = Tensor::from_bits(dtype, std::move(shape), bits);
  }

  bool require(bool condition) { return sound_ = sound_ && condition; }
  [[nodiscard]] bool finished() const { return sound_ && left_.empty(); }
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  bool require_bytes(std::size_t count) {
    cut_short_ |= sound_ && count > left_.size();
    return require(count <= left_.size());
  }

  std::uint64_t element(std::size_t width) {
    std::uint64_t value = 0;
    // A copy of a constant size is one load.
    if (left_.size() >= sizeof value) {
      std::memcpy(&value, left_.data(), sizeof value);
    } else {
      std::memcpy(&value, left_.data(), width);
    }
    left_.remove_prefix(width);
    return value & UINT64_MAX >> (64 - 8 * width);
  }

  void differences(Bits& bits) {
    std::uint64_t value = 0;
    for (std::uint64_t& each : bits) each = value += signed_number();
  }

  void runs(Bits& bits, std::size_t width) {
    for (std::size_t at = 0; at < bits.size();) {
      const std::size_t literals = number(bits.size() - at);
      if (!require_bytes(literals * width)) return;
      for (const std::size_t end = at + literals; at < end; ++at) bits[at] = element(width);
      const std::size_t repeated = number(bits.size() - at);
      if (!require(repeated == 0 ? literals > 0 : at >= kRepeatDistance)) return;
      for (const std::size_t end = at + repeated; at < end; ++at) bits[at] = bits[at - kRepeatDistance];
    }
  }

  std::string_view left_;
  bool sound_ = true;
  bool cut_short_ = false;  // The first error was running out of bytes.
};

std::optional<Case> read_input(Reader& reader) {
  const int format = reader.number(latest_version());
  if (format == 0) return std::nullopt;
  Case input;
  input.op = &operators()[reader.number(operators().size() - 1)].in_version(format);
  for (std::size_t left = reader.number(attributes().size()); left > 0; --left) reader.attribute(input);

  input.cores = reader.number(kMaxCores);
  input.tile_columns = reader.number(kMaxInputElements);
  input.placement.at_start = reader.number(1) != 0;
  for (std::size_t left = reader.number(2 * kSlotCount); left > 0; --left) {
    const std::size_t code = reader.number(2 * kFirstViewCode - 1);
    const Slot* slot = find_slot(code % kFirstViewCode / 2 + code % 2 * kMaxInputs);
    if (!reader.require(slot != nullptr && slot->version <= format && code % kFirstViewCode < 2 * kMaxInputs))
      break;
    const std::uint8_t gap = reader.number(std::uint8_t{UINT8_MAX});
    if (code < kFirstViewCode) {
      input.placement.gaps[slot->index] = gap;
    } else if (reader.require(format > 1)) {
      input.placement.views[slot->index] = {gap, /*transposed=*/gap == 0};
    }
  }

  for (std::size_t left = reader.number(kMaxInputs); left > 0; --left) reader.tensor(input);
  for (const TensorSpec& spec : input.op->inputs) reader.require(spec.optional || input.inputs[spec]);
  reader.require(version_needed(input) <= format);
  return reader.finished() && input.cores > 0 ? std::optional(std::move(input)) : std::nullopt;
}

}  // namespace

std::optional<std::string> encode_input(const Case& input) {
  Writer writer;
  writer.number(std::max({input.op->version, version_needed(input), has_views(input) ? 2 : 1}));
  writer.number(input.op->number);

  const auto is_set = [&](const Attribute& attribute) { return !attribute.is_default(input.attrs); };
  writer.number(std::ranges::count_if(attributes(), is_set));
  for (const Attribute& attribute : attributes()) {
    if (!is_set(attribute)) continue;
    writer.number(&attribute - attributes().data());
    if (attribute.kind == Attribute::Kind::list) {
      writer.number(input.attrs.block.extents().size());
      for (const std::int64_t extent : input.attrs.block.extents()) writer.signed_number(extent);
    } else {
      writer.signed_number(attribute.get(input.attrs));
    }
  }

  if (input.tile_columns > kMaxInputElements) return std::nullopt;
  writer.number(input.cores);
  writer.number(input.tile_columns);
  writer.number(input.placement.at_start);
  const auto& gaps = input.placement.gaps;
  const auto& views = input.placement.views;
  writer.number(std::ranges::count_if(gaps, [](std::uint8_t gap) { return gap != 0; }) + std::ssize(views) -
                std::ranges::count(views, View{}));
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    // Inputs are even and outputs odd, so that either list may grow.
    const std::size_t code = is_input_slot(slot) ? 2 * slot : 2 * (slot - kMaxInputs) + 1;
    if (gaps[slot] != 0) {
      writer.number(code);
      writer.number(gaps[slot]);
    }
    if (views[slot] != View{}) {
      writer.number(kFirstViewCode + code);
      writer.number(views[slot].row_gap);
    }
  }

  const auto& tensors = input.inputs.slots;
  writer.number(std::ranges::count_if(tensors, [](const auto& each) { return each.has_value(); }));
  for (std::size_t slot = 0; slot < kMaxInputs; ++slot) {
    if (!tensors[slot]) continue;
    if (!within_limits(tensors[slot]->shape())) return std::nullopt;
    writer.tensor(*input.op->in_slot(slot), *tensors[slot]);
  }
  std::string bytes = writer.take();
  return bytes.size() <= kMaxInputBytes ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<Case> decode_input(std::string_view bytes) {
  Reader reader(bytes);
  return bytes.size() <= kMaxInputBytes ? read_input(reader) : std::nullopt;
}

bool is_cut_short(std::string_view bytes) {
  Reader reader(bytes);
  return !read_input(reader) && reader.cut_short();
}

}  // namespace quantfuzz::harness
