#include "harness/subject/invoke.h"

#include <bit>

#include "harness/subject/asan.h"
#include "harness/subject/executor.h"
#include "harness/subject/registers.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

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
    mark(asan::poison);
  }
  ~AsanPadding() { mark(asan::unpoison); }
  AsanPadding(const AsanPadding&) = delete;
  AsanPadding& operator=(const AsanPadding&) = delete;

 private:
  void mark(void (*marker)(const volatile void*, std::size_t)) const {
    for (std::size_t slot = 0; marker != nullptr && slot < kSlotCount; ++slot) {
      const PlacedTensor& tensor = request_.tensors[slot];
      if (!tensor.present) continue;
      const std::byte* base = regions_[slot]->kernel_view();
      const std::int64_t overread = is_input_slot(slot) ? subject_.overread_bytes : 0;
      // AddressSanitizer tracks 8-byte granules, and can poison only a whole granule or its end.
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

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the oracle's names are string literals.
Reply invoke(const Subject& subject, const Request& request, const Regions& regions) {
  std::array<qf2_tensor, kSlotCount> tensors;
  std::array<std::array<std::int64_t, kMaxRank>, kSlotCount> strides;
  std::array<std::string, kSlotCount> layouts;
  const auto list = [&](const std::vector<TensorSpec>& specs) {
    std::array<const qf2_tensor*, kSlotCount> listed{};
    auto* next = listed.begin();
    for (const TensorSpec& spec : specs) {
      const std::size_t slot = spec.slot();
      const PlacedTensor& placed = request.tensors[slot];
      if (!placed.present) continue;
      if (placed.rank > 0) strides[slot][placed.rank - 1] = placed.column_stride;
      for (std::int64_t axis = placed.rank - 2, stride = placed.row_stride; axis >= 0;
           stride *= std::max<std::int64_t>(placed.shape[axis--], 1))
        strides[slot][axis] = stride;
      if (placed.layout != Layout{}) layouts[slot] = placed.layout.text();
      tensors[slot] = {sizeof(qf2_tensor),
                       spec.name.data(),
                       regions[slot]->kernel_view() + placed.start,
                       static_cast<std::int32_t>(placed.dtype),
                       placed.rank,
                       placed.shape.data(),
                       strides[slot].data(),
                       placed.count,
                       placed.bytes,
                       layouts[slot].empty() ? "dense" : layouts[slot].c_str()};
      *next++ = &tensors[slot];
    }
    return listed;
  };
  const auto inputs = list(subject.op->inputs);
  const auto outputs = list(subject.op->outputs);

  constexpr std::size_t kMaxAttributes = 32;
  std::array<qf2_attr, kMaxAttributes> attrs;
  std::array<const qf2_attr*, kMaxAttributes + 1> listed_attrs{};
  std::size_t count = 0;
  for (const Attribute* attribute : subject.op->all_attributes) {
    const std::int64_t value = attribute->get(request.attrs);
    const bool is_list = attribute->kind == Attribute::Kind::list;
    if (is_list && !request.attrs.block) continue;
    attrs.at(count) = {sizeof(qf2_attr),
                       attribute->name.data(),
                       value,
                       attribute->words.empty() ? nullptr : attribute->words[value].data(),
                       is_list ? request.attrs.block.extents().data() : nullptr,
                       attribute->kind == Attribute::Kind::number
                           ? std::bit_cast<float>(static_cast<std::uint32_t>(value))
                           : 0};
    listed_attrs[count] = &attrs[count];
    ++count;
  }

  Reply reply;
  const PlacedCall call = {
      {sizeof(qf2_call), subject.op->name.data(), inputs.data(), outputs.data(), listed_attrs.data(),
       &reply.details, request.cores, request.tile_columns, watch_call},
      request};
  const AsanPadding padding(subject, request, regions);
  reply.float_control_before = float_control();
  try {
    reply.code = subject.variants[request.variant].run(call);
  } catch (...) {
    set_float_control(reply.float_control_before);  // The process goes on to other cases.
    throw;
  }
  reply.float_control_after = float_control();
  if (reply.float_control_after != reply.float_control_before) set_float_control(reply.float_control_before);
  // A kernel may have filled a text buffer without terminating it.
  for (const std::span<char> text :
       {std::span<char>(reply.details.message), {reply.details.fault_kind}, {reply.details.fault_file}})
    text.back() = '\0';
  return reply;
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

std::unique_ptr<Executor> in_this_process(const Subject& subject, Regions& regions) {
  struct InProcess : Executor {
    InProcess(const Subject& kernel, const Regions& memory) : subject(kernel), regions(memory) {}
    Reply call(const Request& request, std::chrono::duration<double> timeout) override {
      if (!subject.limit_next_call) return invoke(subject, request, regions);
      subject.limit_next_call(timeout.count());
      const Reply reply = invoke(subject, request, regions);
      return reply.code == kStatusHung ? Reply{.ending = Reply::Ending::hung} : reply;
    }
    [[nodiscard]] std::string_view not_checked() const override {
      if (subject.limit_next_call)
        return "crashes, and whether a failure needs an earlier call: the kernel ran in this process";
      return "crashes, hangs, and whether a failure needs an earlier call: the kernel ran in this process";
    }

    const Subject& subject;
    const Regions& regions;
  };
  return std::make_unique<InProcess>(subject, regions);
}

}  // namespace quantfuzz::harness
