// Loads and stores of registers and masks.
#include <algorithm>

#include "ascendc/model/core.h"

namespace quantfuzz::ascend::model {
namespace {

// Loads have no mask, so correct kernels load past their data. What lies outside the held buffer that the
// load starts in is therefore no fault, and is undefined.
void load_bytes(Bytes to, Local from, std::int64_t offset, std::int64_t bytes, Site at) {
  Core& state = core();
  const bool held = from.buffer >= 0 && state.buffers[from.buffer].state == Buffer::State::held;
  const std::int64_t inside = held ? std::clamp<std::int64_t>(from.bytes - offset, 0, bytes) : 0;
  copy_bytes(to, state.read(Pipe::vector, from, offset, inside, at), inside);
  std::memset(to.data + inside, kUnsetByte, bytes - inside);
  std::memset(to.undefined + inside, 0xFF, bytes - inside);
}

Local aligned_tensor(const void* pointer, int alignment, Site at) {
  const Local tensor = core().tensor_at(pointer, at);
  require_aligned(tensor.address, alignment, at);
  return tensor;
}

bool is_on(const Mask& mask, int byte) { return (mask.bits[byte] & Mask::kOn) != 0; }

std::int64_t index_in(const Register& index, int lane_bytes, int lane) {
  return lane_bytes == 2 ? element<std::uint16_t>(index.data, lane)
                         : element<std::uint32_t>(index.data, lane);
}

void store_lanes(Local to, std::int64_t offset, const Register& from, Spread spread, int first, int end,
                 const Mask* mask, Site at) {
  const int size = spread.element_bytes, lane_bytes = spread.lane_bytes;
  if (mask != nullptr && end - first > 1 && all_on(*mask, lane_bytes)) mask = nullptr;
  for (int lane = first; lane < end; ++lane) {
    const int begin = lane;
    if (mask == nullptr) lane = end;
    while (lane < end && mask->bits[lane * lane_bytes] != 0) ++lane;
    const int count = lane - begin;
    if (count == 0) continue;
    const Bytes target = core().write(Pipe::vector, to, offset + (begin - first) * size, count * size, at);
    with_widths(size, lane_bytes, [=, &from]<class Narrow, class Wide>(Narrow, Wide) {
      for (int i = 0; i < count; ++i)
        set_element<Narrow>(target.data, i, element<Wide>(from.data, begin + i));
      for (int i = 0; i < count; ++i)
        set_element<Narrow>(target.undefined, i, element<Wide>(from.undefined, begin + i));
    });
    for (int i = 0; mask != nullptr && i < count; ++i) {
      if ((mask->bits[(begin + i) * lane_bytes] & Mask::kUndefined) != 0)
        std::memset(target.undefined + i * size, 0xFF, size);
    }
  }
}

}  // namespace

void load(Register& to, const void* from, Spread spread, Site at) {
  const Local source = aligned_tensor(from, spread.alignment, at);
  const int lanes = kVectorBytes / spread.lane_bytes;
  const int elements = std::min(lanes * spread.step / spread.repeat, spread.period);
  if (spread.element_bytes == spread.lane_bytes && elements == lanes)
    return load_bytes({to.data, to.undefined}, source, 0, kVectorBytes, at);
  std::uint8_t data[2 * kVectorBytes], undefined[2 * kVectorBytes];
  load_bytes({data, undefined}, source, 0, elements * spread.element_bytes, at);
  // The repeat and the period are powers of two.
  const int shift = __builtin_ctz(spread.repeat), wrap = spread.period - 1;
  with_widths(spread.element_bytes, spread.lane_bytes,
              [&, spread, shift, wrap]<class Narrow, class Wide>(Narrow, Wide) {
                const auto fill = [&](const auto& index_of_lane) {
                  for (int lane = 0; lane < kVectorBytes / int{sizeof(Wide)}; ++lane) {
                    set_element<Wide>(to.data, lane, element<Narrow>(data, index_of_lane(lane)));
                    set_element<Wide>(to.undefined, lane, element<Narrow>(undefined, index_of_lane(lane)));
                  }
                };
                // The first two are the common spreads, in forms that the compiler vectorizes.
                if (elements == lanes) return fill([](int lane) { return lane; });
                if (elements == 1) return fill([](int) { return 0; });
                fill([&](int lane) { return (lane * spread.step >> shift & wrap) + spread.first; });
              });
}

void store(void* to, const Register& from, Spread spread, int lanes, const Mask* mask, Site at) {
  require_range("the number of elements", lanes, 0, kVectorBytes / spread.lane_bytes, at);
  lanes = std::min(lanes, kVectorBytes / spread.lane_bytes);
  store_lanes(aligned_tensor(to, spread.alignment, at), 0, from, spread, 0, lanes, mask, at);
}

void load(Mask& to, const void* from, int repeat, int step, Site at) {
  std::uint8_t data[2 * kBlockBytes], undefined[2 * kBlockBytes];
  const int bytes = kBlockBytes * step / repeat;
  load_bytes({data, undefined}, aligned_tensor(from, std::min(bytes, kBlockBytes), at), 0, bytes, at);
  for (int i = 0; i < kVectorBytes; ++i) {
    const int bit = i * step / repeat;
    to.bits[i] = (data[bit / 8] >> bit % 8 & 1) | (undefined[bit / 8] >> bit % 8 & 1) * Mask::kUndefined;
  }
}

void store(void* to, const Mask& from, int step, Site at) {
  const int bytes = kBlockBytes / step;
  const Bytes target = core().write(Pipe::vector, aligned_tensor(to, bytes, at), 0, bytes, at);
  std::memset(target.data, 0, bytes);
  std::memset(target.undefined, 0, bytes);
  for (int bit = 0; bit < bytes * 8; ++bit) {
    target.data[bit / 8] |= is_on(from, bit * step) << bit % 8;
    target.undefined[bit / 8] |= (from.bits[bit * step] / Mask::kUndefined) << bit % 8;
  }
}

void load_blocks(Register& to, const void* from, std::int64_t stride, const Mask& mask, Site at) {
  const Local source = aligned_tensor(from, kBlockBytes, at);
  splat(to, 0, 1);
  for (int byte = 0; byte < kVectorBytes; byte += kBlockBytes) {
    if (any_set(mask.bits + byte, kBlockBytes))
      load_bytes({to.data + byte, to.undefined + byte}, source, byte * stride, kBlockBytes, at);
  }
}

void store_blocks(void* to, const Register& from, std::int64_t stride, int lane_bytes, const Mask& mask,
                  Site at) {
  const Local target = aligned_tensor(to, kBlockBytes, at);
  for (int byte = 0; byte < kVectorBytes; byte += kBlockBytes)
    store_lanes(target, byte * stride, from, {lane_bytes, lane_bytes}, byte / lane_bytes,
                (byte + kBlockBytes) / lane_bytes, &mask, at);
}

void gather(Register& to, const void* base, int element_bytes, const Register& index, int lane_bytes,
            const Mask& mask, Site at) {
  const Local source = aligned_tensor(base, kBlockBytes, at);
  Register result;
  splat(result, 0, 1);
  for (int byte = 0; byte < kVectorBytes; byte += lane_bytes) {
    if (is_on(mask, byte))
      load_bytes({result.data + byte, result.undefined + byte}, source,
                 index_in(index, lane_bytes, byte / lane_bytes) * element_bytes, element_bytes, at);
    if (mask.bits[byte] > Mask::kOn || (is_on(mask, byte) && any_set(index.undefined + byte, lane_bytes)))
      std::memset(result.undefined + byte, 0xFF, lane_bytes);
  }
  to = result;
}

void scatter(void* base, const Register& from, int element_bytes, const Register& index, int lane_bytes,
             const Mask& mask, Site at) {
  const Local target = aligned_tensor(base, kBlockBytes, at);
  for (int lane = 0; lane < kVectorBytes / lane_bytes; ++lane) {
    if (is_on(mask, lane * lane_bytes) && any_set(index.undefined + lane * lane_bytes, lane_bytes))
      report(Rule::undefined, at, "an index comes from memory or a register that nothing has set");
    store_lanes(target, index_in(index, lane_bytes, lane) * element_bytes, from, {element_bytes, lane_bytes},
                lane, lane + 1, &mask, at);
  }
}

}  // namespace quantfuzz::ascend::model
