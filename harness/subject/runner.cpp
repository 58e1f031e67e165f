#include "harness/subject/runner.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace quantfuzz::harness {
namespace {

using Seconds = std::chrono::duration<double>;

// The offset of the first of `size` bytes that is not `fill`.
std::optional<std::int64_t> first_change(const std::byte* bytes, std::int64_t size, std::byte fill) {
  if (size == 0 || (bytes[0] == fill && std::memcmp(bytes, bytes + 1, size - 1) == 0)) return std::nullopt;
  return std::find_if(bytes, bytes + size, [&](std::byte byte) { return byte != fill; }) - bytes;
}

}  // namespace

PlacedTensor Runner::place(std::size_t slot, DType dtype, const Shape& shape, const Case& input,
                           bool mirrored) {
  if (shape.size() > kMaxRank) throw InputError("a tensor has too many dimensions");
  PlacedTensor tensor{true, dtype, static_cast<std::int32_t>(shape.size()), element_count(shape)};
  std::copy(shape.begin(), shape.end(), tensor.shape.begin());

  const std::int64_t alignment = std::max<std::int64_t>(subject_.alignment, byte_size(dtype, 1));
  const std::int64_t gap = mirrored ? 0 : input.placement.gaps[slot] * alignment;
  const std::int64_t needed = gap + tensor.bytes() + (is_input_slot(slot) ? subject_.overread_bytes : 0);
  Region& region = regions_.slots[slot];
  region.reserve(needed + alignment + kPaddingBytes);
  tensor.capacity = region.capacity();
  tensor.start =
      input.placement.at_start != mirrored ? gap : (tensor.capacity - needed) / alignment * alignment;
  return tensor;
}

Seconds Runner::time_limit() const {
  // Now and then the whole time again, in case the short limit is taking slow calls for hangs.
  const bool in_full = hangs_ == 0 || (hangs_ >= 64 && std::has_single_bit(hangs_));
  return in_full ? options_.timeout : std::min(options_.timeout, std::max(Seconds(0.05), 4 * slowest_call_));
}

Reply Runner::call_worker(const Request& request, std::int64_t elements) {
  const auto start = std::chrono::steady_clock::now();
  const Reply reply = worker_.call(request, time_limit() + std::chrono::microseconds(elements));
  if (reply.ending == Reply::Ending::hung) {
    ++hangs_;
  } else {
    slowest_call_ = std::max<Seconds>(slowest_call_, std::chrono::steady_clock::now() - start);
  }
  return reply;
}

Observation Runner::run(std::size_t variant, const Case& input, const MemorySetup& setup) {
  // One poison is huge in every float dtype, and the other NaN, or -1 as an integer.
  const int poison = setup.other_poison ? 0xFF : 0x7B;
  const auto fill = std::byte(setup.other_fill ? 0x5A : 0xA5);

  Request request{variant, input.attrs, input.cores, input.tile_columns};
  Observation observation;
  for (const Input role : kInputs) {
    if (!input.inputs[role]) continue;
    const Tensor& values = *input.inputs[role];
    const std::size_t slot = slot_of(role);
    const PlacedTensor& tensor = request.tensors[slot] =
        place(slot, values.dtype(), values.shape(), input, setup.mirrored);
    std::byte* data = regions_.slots[slot].harness_view() + tensor.start;
    std::memset(data - tensor.padding_before(), poison, tensor.padding_before());
    values.copy_to(data);
    std::memset(data + tensor.bytes(), poison, tensor.padding_after(subject_.overread_bytes));
  }
  for (const Output role : kOutputs) {
    auto spec = output_spec(input, role);
    if (!spec) continue;
    const std::size_t slot = slot_of(role);
    const PlacedTensor& tensor = request.tensors[slot] =
        place(slot, spec->dtype, spec->shape, input, setup.mirrored);
    std::byte* data = regions_.slots[slot].harness_view() + tensor.start;
    std::memset(data - tensor.padding_before(), std::to_integer<int>(fill),
                tensor.padding_before() + tensor.bytes() + tensor.padding_after());
    observation.outputs[role] = Tensor::borrow(spec->dtype, std::move(spec->shape), data);
  }

  observation.reply =
      options_.isolated ? call_worker(request, input.x().count()) : invoke(subject_, request, regions_);

  const bool succeeded =
      observation.reply.ending == Reply::Ending::returned && observation.reply.code == QF_OK;
  for (const Output role : kOutputs) {
    const std::size_t slot = slot_of(role);
    const PlacedTensor& tensor = request.tensors[slot];
    if (!tensor.present) continue;
    const auto look = [&](std::int64_t first, std::int64_t size, std::optional<Access>& found) {
      const auto change =
          first_change(regions_.slots[slot].harness_view() + tensor.start + first, size, fill);
      if (change && !found) found = Access{slot, first + *change};
    };
    look(tensor.bytes(), tensor.padding_after(), observation.stray_write);
    look(-tensor.padding_before(), tensor.padding_before(), observation.stray_write);
    if (!succeeded) look(0, tensor.bytes(), observation.early_write);
  }
  return observation;
}

}  // namespace quantfuzz::harness
