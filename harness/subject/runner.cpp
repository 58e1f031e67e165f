#include "harness/subject/runner.h"

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>

#include "harness/case/halves.h"

namespace quantfuzz::harness {
namespace {

using Seconds = std::chrono::duration<double>;

// The offset of the first of `size` bytes that is not `fill`.
std::optional<std::int64_t> first_change(const std::byte* bytes, std::int64_t size, std::byte fill) {
  if (size == 0 || (bytes[0] == fill && std::memcmp(bytes, bytes + 1, size - 1) == 0)) return std::nullopt;
  return std::find_if(bytes, bytes + size, [&](std::byte byte) { return byte != fill; }) - bytes;
}

}  // namespace

Runner::Runner(Subject subject, const RunnerOptions& options)
    : subject_(std::move(subject)),
      options_(options),
      executor_((options.isolated ? in_forked_worker : in_this_process)(subject_, regions_)) {
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    if (subject_.op->in_slot(slot) != nullptr)
      regions_[slot].emplace(/*kernel_may_write=*/!is_input_slot(slot));
  }
}

PlacedTensor Runner::place(const TensorSpec& spec, const Packing& packing, const Case& input, bool mirrored) {
  const std::size_t slot = spec.slot();
  const auto& [dtype, shape] = packing.type();
  if (shape.size() > kMaxRank) throw InputError("a tensor has too many dimensions");
  PlacedTensor tensor{true, dtype, static_cast<std::int32_t>(shape.size()), element_count(shape)};
  std::ranges::copy(shape, tensor.shape.begin());
  tensor.layout = packing.layout();
  tensor.bytes = lies_among_codes(tensor.layout, spec) ? 0 : packing.bytes();
  std::tie(tensor.row_stride, tensor.column_stride) = packing.strides();
  if (View view = input.placement.views[slot]; view != View{}) {
    // Each row keeps the alignment that the kernel asks of its tensors, if the first row's length does.
    const std::int64_t unit = std::clamp<std::int64_t>(subject_.alignment / byte_size(dtype, 1), 1, 128);
    view.row_gap = static_cast<std::uint8_t>(unit == 1 || view.transposed ? view.row_gap : unit);
    if (const Strided strided(dtype, shape, view); !strided.is_dense()) {
      tensor.view = view;
      tensor.bytes = strided.bytes();
      std::tie(tensor.row_stride, tensor.column_stride) = strided.strides();
    }
  }

  // A ggml block of an even size begins with a float16.
  const bool has_halves = tensor.layout.kind == Layout::ggml && is_integer(dtype);
  const std::int64_t alignment =
      std::max<std::int64_t>(subject_.alignment, has_halves ? 2 : byte_size(packing.stored_type().dtype, 1));
  const std::int64_t gap = mirrored ? 0 : input.placement.gaps[slot] * alignment;
  const std::int64_t needed = gap + tensor.bytes + (is_input_slot(slot) ? subject_.overread_bytes : 0);
  Region& region = *regions_[slot];
  region.reserve(needed + alignment + kPaddingBytes);
  tensor.capacity = region.capacity();
  tensor.start =
      input.placement.at_start != mirrored ? gap : (tensor.capacity - needed) / alignment * alignment;
  return tensor;
}

Seconds Runner::time_limit() const {
  // On the 64th, 128th... hang, allow the full timeout again, in case slow calls are being taken for hangs.
  const bool in_full = hangs_ == 0 || (hangs_ >= 64 && std::has_single_bit(hangs_));
  return in_full ? options_.timeout : std::min(options_.timeout, std::max(Seconds(0.05), 4 * slowest_call_));
}

Reply Runner::timed_call(const Request& request, std::int64_t elements) {
  warm_ &= !executor_->fresh();
  Seconds limit = time_limit() + std::chrono::microseconds(elements);
  if (!warm_)
    limit += first_start_ == Start::pending ? (kWarmUpTimeouts - 1) * options_.timeout : 2 * warm_up_;
  const auto start = std::chrono::steady_clock::now();
  ++calls_;
  const Reply reply = executor_->call(request, limit);
  if (reply.ending == Reply::Ending::hung) {
    ++hangs_;
    if (first_start_ == Start::pending) first_start_ = Start::hung;
    return reply;
  }
  Seconds& longest = warm_ ? slowest_call_ : warm_up_;
  const Seconds took = std::chrono::steady_clock::now() - start;
  longest = std::max(longest, took);
  if (reply.ending == Reply::Ending::returned && reply.code == QF_OK && elements > 0) {
    if (warm_) quickest_call_ = std::min(took, quickest_call_.value_or(took));
    warm_ = true;
    first_start_ = Start::done;
  }
  return reply;
}

void Runner::read_output(const TensorSpec& spec, const Packing& packing, const Request& request,
                         std::byte fill, Observation& observation) const {
  const std::size_t slot = (lies_among_codes(packing.layout(), spec) ? codes_of(*subject_.op) : spec).slot();
  const std::byte* data = regions_[slot]->harness_view() + request.tensors[slot].start;
  if (const View view = request.tensors[slot].view; view != View{}) {
    const Strided strided(packing.type().dtype, packing.type().shape, view);
    observation.outputs[spec] = strided.gather(data);
    if (const auto byte = strided.written_gap(data, fill))
      observation.dirty_padding =
          fmt::format("byte {} of {} was written, and lies between two rows", *byte, slot_name(slot));
    return;
  }
  if (packing.is_plain()) {
    observation.outputs[spec] = Tensor::borrow(packing.type().dtype, packing.type().shape, data);
    return;
  }
  auto [tensor, dirty_byte] = packing.unpack(data, fill);
  observation.outputs[spec] = std::move(tensor);
  if (dirty_byte) observation.dirty_padding = dirty_byte_text(slot_name(slot), packing.layout(), *dirty_byte);
}

Observation Runner::run(std::size_t variant, const Case& input, const MemorySetup& setup, bool repeats) {
  Observation observation = observe(variant, input, setup, repeats);
  // SIGKILL mostly comes from outside, as when the system is short of memory, so it must come twice to count.
  const bool killed =
      observation.reply.ending == Reply::Ending::signalled && observation.reply.code == SIGKILL;
  if (killed) return observe(variant, input, setup, repeats);
  return observation;
}

void Runner::write_inputs(const Case& input, const MemorySetup& setup, bool repeats, Request& request) {
  // Padding of 0x7B bytes reads as a huge value in every float dtype, and 0xFF as NaN, or -1 as an integer.
  const int poison = request.poison = setup.other_poison ? 0xFF : 0x7B;
  const Storage& storage = subject_.supports.storage();
  std::optional<Call> joined;
  if (input.op->second_half() != nullptr) joined = {input.op, input.attrs, joined_inputs(input)};
  const Call& call = joined ? *joined : static_cast<const Call&>(input);
  for (const TensorSpec& spec : call.op->inputs) {
    const std::optional<Packing> packing = storage.packing(call, spec);
    if (!packing) continue;
    const PlacedTensor& tensor = request.tensors[spec.slot()] = place(spec, *packing, input, setup.mirrored);
    if (repeats) continue;
    std::byte* data = regions_[spec.slot()]->harness_view() + tensor.start;
    std::memset(data - tensor.padding_before(), poison, tensor.padding_before());
    if (tensor.view != View{}) {
      std::memset(data, poison, tensor.bytes);
      Strided(tensor.dtype, packing->type().shape, tensor.view).scatter(*call.inputs[spec], data);
    } else if (packing->is_plain() || call.op->version == 1) {
      call.inputs[spec]->copy_to(data);
    } else if (tensor.bytes > 0) {
      storage.stored_input(call, spec, std::byte(poison)).copy_to(data);
    }
    std::memset(data + tensor.bytes, poison, tensor.padding_after(subject_.overread_bytes));
  }
}

Observation Runner::observe(std::size_t variant, const Case& input, const MemorySetup& setup, bool repeats) {
  const auto fill = std::byte(setup.other_fill ? 0x5A : 0xA5);
  const Storage& storage = subject_.supports.storage();
  Request request{variant, input.attrs, input.cores, input.tile_columns};
  request.fill = std::to_integer<std::uint8_t>(fill);
  write_inputs(input, setup, repeats, request);
  std::array<std::optional<Packing>, kMaxOutputs> packings;
  for (const TensorSpec& spec : subject_.op->outputs) {
    const auto& packing = packings[spec.number] = storage.packing(input, spec);
    if (!packing) continue;
    const PlacedTensor& tensor = request.tensors[spec.slot()] = place(spec, *packing, input, setup.mirrored);
    std::byte* data = regions_[spec.slot()]->harness_view() + tensor.start;
    std::memset(data - tensor.padding_before(), std::to_integer<int>(fill),
                tensor.padding_before() + tensor.bytes + tensor.padding_after());
  }

  Observation observation{timed_call(request, input.x().count())};

  std::ranges::transform(request.tensors, observation.bytes.begin(), &PlacedTensor::bytes);
  const bool succeeded =
      observation.reply.ending == Reply::Ending::returned && observation.reply.code == QF_OK;
  for (const TensorSpec& spec : subject_.op->outputs) {
    const std::size_t slot = spec.slot();
    const PlacedTensor& tensor = request.tensors[slot];
    if (!tensor.present) continue;
    const auto look = [&](std::int64_t first, std::int64_t size, std::optional<Access>& found) {
      const auto change = first_change(regions_[slot]->harness_view() + tensor.start + first, size, fill);
      if (change && !found) found = Access{slot, first + *change};
    };
    look(tensor.bytes, tensor.padding_after(), observation.stray_write);
    look(-tensor.padding_before(), tensor.padding_before(), observation.stray_write);
    if (!succeeded) look(0, tensor.bytes, observation.early_write);
    read_output(spec, *packings[spec.number], request, fill, observation);
  }
  return observation;
}

}  // namespace quantfuzz::harness
