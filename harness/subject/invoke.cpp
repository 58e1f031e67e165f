#include "harness/subject/invoke.h"

#include <cfenv>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

// Present only in a program linked with AddressSanitizer. The harness itself is not instrumented.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" __attribute__((weak)) void __asan_poison_memory_region(const volatile void* address,
                                                                  std::size_t size);
extern "C" __attribute__((weak)) void __asan_unpoison_memory_region(const volatile void* address,
                                                                    std::size_t size);
// NOLINTEND(bugprone-reserved-identifier)

namespace quantfuzz::harness {
namespace {

// Rounding, flushing and exception masks, without the sticky flags that any arithmetic sets.
#if defined(__x86_64__)
std::uint64_t float_control() {
  std::uint16_t x87 = 0;
  asm volatile("fnstcw %0" : "=m"(x87));
  return std::uint64_t{x87} << 16 | (_mm_getcsr() & 0xFFC0);
}

void set_float_control(std::uint64_t control) {
  const auto x87 = static_cast<std::uint16_t>(control >> 16);
  asm volatile("fnclex; fldcw %0" : : "m"(x87));
  _mm_setcsr(static_cast<unsigned>(control & 0xFFFF));
}
#elif defined(__aarch64__)
std::uint64_t float_control() {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}

void set_float_control(std::uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }
#else
std::uint64_t float_control() { return std::fegetround(); }
void set_float_control(std::uint64_t control) { std::fesetround(static_cast<int>(control)); }
#endif

// Under AddressSanitizer, a read of the padding is caught even if it changes no result.
class AsanPadding {
 public:
  AsanPadding(const Subject& subject, const Request& request, const Regions& regions)
      : subject_(subject), request_(request), regions_(regions) {
    mark(__asan_poison_memory_region);
  }
  ~AsanPadding() { mark(__asan_unpoison_memory_region); }
  AsanPadding(const AsanPadding&) = delete;
  AsanPadding& operator=(const AsanPadding&) = delete;

 private:
  void mark(void (*marker)(const volatile void*, std::size_t)) const {
    for (std::size_t slot = 0; marker != nullptr && slot < kSlotCount; ++slot) {
      const PlacedTensor& tensor = request_.tensors[slot];
      if (!tensor.present) continue;
      const std::byte* base = regions_.slots[slot].kernel_view();
      const std::int64_t overread = is_input_slot(slot) ? subject_.overread_bytes : 0;
      // Shadow memory works in eights of bytes, and can bar only the end of one.
      const std::int64_t first = (tensor.start - tensor.padding_before()) & ~std::int64_t{7};
      const std::int64_t last = (tensor.end() + tensor.padding_after(overread) + 7) & ~std::int64_t{7};
      marker(base + first, (tensor.start & ~std::int64_t{7}) - first);
      marker(base + tensor.end() + overread, last - tensor.end() - overread);
    }
  }

  const Subject& subject_;
  const Request& request_;
  const Regions& regions_;
};

}  // namespace

Reply invoke(const Subject& subject, const Request& request, const Regions& regions) {
  std::array<qf_tensor, kSlotCount> tensors{};
  const auto tensor = [&](auto role) -> const qf_tensor* {
    const std::size_t slot = slot_of(role);
    const PlacedTensor& placed = request.tensors[slot];
    if (!placed.present) return nullptr;
    tensors[slot] = {regions.slots[slot].kernel_view() + placed.start, placed.shape.data(), placed.count,
                     placed.rank, static_cast<std::int32_t>(placed.dtype)};
    return &tensors[slot];
  };
  Reply reply;
  const Attrs& attrs = request.attrs;
  const qf_call call = {
      .op = subject.op->name.data(),  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal
      .x = tensor(Input::x),
      .scale = tensor(Input::scale),
      .offset = tensor(Input::offset),
      .group_index = tensor(Input::group_index),
      .y = tensor(Output::y),
      .y_scale = tensor(Output::scale),
      .axis = attrs.axis,
      .group_size = attrs.group_size,
      .scale_op = static_cast<std::int32_t>(attrs.scale_op),
      .round_mode = static_cast<std::int32_t>(attrs.round_mode),
      .sqrt_mode = attrs.sqrt_mode,
      .saturate = attrs.saturate,
      .device_asserts = attrs.device_asserts,
      .cores = request.cores,
      .tile_columns = request.tile_columns,
      .trap_position = &reply.position,
      .message = reply.message.data()};

  const AsanPadding padding(subject, request, regions);
  reply.float_control_before = float_control();
  reply.code = subject.variants[request.variant].run(call);
  reply.float_control_after = float_control();
  if (reply.float_control_after != reply.float_control_before) set_float_control(reply.float_control_before);
  reply.message.back() = '\0';
  return reply;
}

}  // namespace quantfuzz::harness
