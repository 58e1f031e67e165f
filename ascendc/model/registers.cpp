// Operations on registers and masks.
#include <algorithm>

#include "ascendc/model/core.h"

namespace quantfuzz::ascend::model {
namespace {

// Lanes that `mask` has on take `on`; the others take `off`, or zero if that is null.
void blend(int lane_bytes, Register& to, const Register& on, const Register* off, const Mask& mask) {
  if (all_on(mask, lane_bytes)) {
    to = on;
    return;
  }
  with_unsigned(lane_bytes, [&]<class U>(U) {
    constexpr int kLanes = kVectorBytes / sizeof(U);
    const Register& other = off != nullptr ? *off : on;
    const U keep = off != nullptr ? static_cast<U>(-1) : 0;
    U data[kLanes], undefined[kLanes];
    for (int i = 0; i < kLanes; ++i) {
      const U bits = element<U>(mask.bits, i);
      const U take = -(bits & Mask::kOn), unknown = -(bits >> 1 & 1), rest = ~take & keep;
      data[i] = (element<U>(on.data, i) & take) | (element<U>(other.data, i) & rest);
      undefined[i] = (element<U>(on.undefined, i) & take) | (element<U>(other.undefined, i) & rest) | unknown;
    }
    std::memcpy(to.data, data, kVectorBytes);
    std::memcpy(to.undefined, undefined, kVectorBytes);
  });
}

// Moves `size` bytes for each of `lanes` lanes, between two spacings.
void restride(std::uint8_t* to, int to_step, const std::uint8_t* from, int from_step, int size, int lanes) {
  if (to_step == size && from_step == size) {
    std::memcpy(to, from, static_cast<std::size_t>(lanes) * size);
    return;
  }
  with_unsigned(size, [=]<class U>(U) {
    for (int i = 0; i < lanes; ++i) set_element(to + i * to_step, 0, element<U>(from + i * from_step, 0));
  });
}

}  // namespace

void set_lanes(Mask& mask, int lane_bytes, std::int64_t count, int every) {
  std::memset(mask.bits, 0, sizeof mask.bits);
  const std::int64_t end = std::min<std::int64_t>(count * lane_bytes, kVectorBytes);
  if (every == 1) return repeat_element(mask.bits, Mask::kOn, lane_bytes, end / lane_bytes);
  for (std::int64_t byte = 0; byte < end; byte += lane_bytes * every) mask.bits[byte] = Mask::kOn;
}

void combine(Op op, Mask& to, const Mask& a, const Mask& b, const Mask& mask) {
  std::uint8_t bits[kVectorBytes];
  apply(op, Type::u8, bits, a.bits, b.bits, kVectorBytes, false);
  for (int i = 0; i < kVectorBytes; ++i) {
    // A defined 0 settles an AND, and a defined 1 an OR, whatever the other operand is.
    const int settles = op == Op::bit_and ? 0 : op == Op::bit_or ? Mask::kOn : -1;
    const bool settled = a.bits[i] == settles || b.bits[i] == settles;
    const int unknown = (settled ? mask.bits[i] : a.bits[i] | b.bits[i] | mask.bits[i]) & Mask::kUndefined;
    to.bits[i] = mask.bits[i] == 0 ? 0 : (bits[i] & mask.bits[i] & Mask::kOn) | unknown;
  }
}

void select(Mask& to, const Mask& a, const Mask& b, const Mask& mask) {
  for (int i = 0; i < kVectorBytes; ++i)
    to.bits[i] = ((mask.bits[i] & Mask::kOn) != 0 ? a : b).bits[i] | (mask.bits[i] & Mask::kUndefined);
}

void splat(Register& to, std::uint64_t bits, int lane_bytes) {
  repeat_element(to.data, bits, lane_bytes, kVectorBytes / lane_bytes);
  std::memset(to.undefined, 0, kVectorBytes);
}

void splat(Register& to, const Register& from, int lane_bytes, bool highest) {
  const int byte = highest ? kVectorBytes - lane_bytes : 0;
  std::uint64_t bits = 0;
  std::memcpy(&bits, from.data + byte, lane_bytes);
  const bool undefined = any_set(from.undefined + byte, lane_bytes);
  splat(to, bits, lane_bytes);
  if (undefined) std::memset(to.undefined, 0xFF, kVectorBytes);
}

void arange(Register& to, Type type, double first, double step) {
  encode_progression(type, to.data, first, step, kVectorBytes / bytes_of(type));
  std::memset(to.undefined, 0, kVectorBytes);
}

void compute(Op op, Type type, Register& to, const Register& a, const Register& b, const Mask& mask,
             bool merge, Site at) {
  const int size = bytes_of(type), lanes = kVectorBytes / size;
  if (op == Op::move) return blend(size, to, a, merge ? &to : nullptr, mask);
  const auto into = [&](Register& result) {
    require_operation(apply(op, type, result.data, a.data, b.data, lanes, core().saturates(type)), type, at);
    spread_undefined(op, type, result.undefined, a.undefined, b.undefined, lanes);
  };
  if (all_on(mask, size)) return into(to);
  Register result = to;
  into(result);
  blend(size, to, result, merge ? &to : nullptr, mask);
}

void cast(Type to_type, Register& to, Type from_type, const Register& from, CastMode mode, const Mask& mask,
          Site at) {
  require_cast(to_type, from_type, mode.round, at);
  // A lane holds one element of the wider type, or two if the other has 4 bits.
  const int per_lane = std::min(bits_of(to_type), bits_of(from_type)) == 4 ? 2 : 1;
  const int to_size = bytes_of(to_type, per_lane), from_size = bytes_of(from_type, per_lane);
  const int lane_bytes = std::max(to_size, from_size), lanes = kVectorBytes / lane_bytes;
  if (to_size != from_size && (mode.slot + 1) * std::min(to_size, from_size) > lane_bytes)
    stop(Rule::range, at, "Cast from %s to %s has no RegLayout %d", name_of(from_type), name_of(to_type),
         mode.slot);
  const int from_slot = from_size < lane_bytes ? mode.slot * from_size : 0;
  const int to_slot = to_size < lane_bytes ? mode.slot * to_size : 0;
  std::uint8_t dense[kVectorBytes], converted[kVectorBytes];
  Register result = to;
  // Each lane is handled as one word, which the compiler vectorizes.
  const auto take = [&](const std::uint8_t* bytes) {
    with_widths(from_size, lane_bytes, [&, lanes, from_slot]<class Narrow, class Wide>(Narrow, Wide) {
      for (int i = 0; i < lanes; ++i) set_element<Narrow>(dense, i, element<Wide>(bytes, i) >> 8 * from_slot);
    });
  };
  const auto put = [&](std::uint8_t* bytes) {
    with_widths(to_size, lane_bytes, [&, bytes, lanes, to_slot]<class Narrow, class Wide>(Narrow, Wide) {
      const Wide kept = mode.merge ? ~(Wide{static_cast<Narrow>(-1)} << 8 * to_slot) : 0;
      for (int i = 0; i < lanes; ++i)
        set_element<Wide>(
            bytes, i, (element<Wide>(bytes, i) & kept) | Wide{element<Narrow>(converted, i)} << 8 * to_slot);
    });
  };
  take(from.data);
  convert(to_type, converted, from_type, dense, lanes * per_lane, mode.round,
          core().saturates(to_type, mode.saturation));
  put(result.data);
  if (mode.merge || any_set(from.undefined, kVectorBytes)) {
    take(from.undefined);
    spread_undefined(to_type, converted, from_type, dense, lanes * per_lane);
    put(result.undefined);
  } else {
    std::memset(result.undefined, 0, kVectorBytes);
  }
  blend(lane_bytes, to, result, mode.merge ? &to : nullptr, mask);
}

void round_to_whole(Type type, Register& to, const Register& from, Round round, const Mask& mask, Site at) {
  require_operation(is_float(type), type, at);
  const int lanes = kVectorBytes / bytes_of(type);
  Register result;
  convert(type, result.data, type, from.data, lanes, round, false);
  spread_undefined(type, result.undefined, from.undefined, from.undefined, lanes);
  blend(bytes_of(type), to, result, nullptr, mask);
}

void compare(Relation relation, Type type, Mask& to, const Register& a, const Register& b, const Mask& mask) {
  const int size = bytes_of(type), lanes = kVectorBytes / size;
  bool answers[kVectorBytes];
  std::uint8_t undefined[kVectorBytes], bits[kVectorBytes] = {};
  relate(relation, type, answers, a.data, b.data, lanes);
  spread_undefined(type, undefined, a.undefined, b.undefined, lanes);
  for (int i = 0; i < lanes; ++i) {
    const std::uint8_t given = mask.bits[i * size];
    if (given != 0)
      bits[i * size] = (given & (Mask::kUndefined | answers[i])) | (undefined[i * size] & Mask::kUndefined);
  }
  std::memcpy(to.bits, bits, kVectorBytes);
}

void select(int lane_bytes, Register& to, const Register& a, const Register& b, const Mask& mask) {
  blend(lane_bytes, to, a, &b, mask);
}

void reduce(Op op, Group group, Type type, Register& to, const Register& from, const Mask& mask, Site at) {
  const int size = bytes_of(type);
  const int span = group == Group::pair ? 2 * size : group == Group::block ? kBlockBytes : kVectorBytes;
  // Lanes that are off count as the operation's identity.
  Register lanes, result;
  const float identity = op == Op::add ? 0 : op == Op::max ? -__builtin_inff() : __builtin_inff();
  std::uint8_t bits[8] = {};
  encode(type, &identity, bits, 1, Round::even, !is_float(type));
  splat(lanes, element<std::uint64_t>(bits, 0), size);
  blend(size, lanes, from, &lanes, mask);
  const Register original = lanes;
  splat(result, 0, 8);
  for (int first = 0; first < kVectorBytes; first += span) {
    require_operation(fold(op, type, lanes.data + first, span / size, core().saturates(type)), type, at);
    const bool indexed = span == kVectorBytes && op != Op::add;
    const int byte = first / span * size;
    std::memcpy(result.data + byte, lanes.data + first, size);
    if (indexed)
      repeat_element(result.data + size, index_of(type, lanes.data, original.data, span / size), size, 1);
    if (any_set(lanes.undefined + first, span))
      std::memset(result.undefined + byte, 0xFF, indexed ? 2 * size : size);
  }
  to = result;
}

void permute(int lane_bytes, Register& to, const Register& from, const Register& index) {
  Register result;
  for (int byte = 0; byte < kVectorBytes; byte += lane_bytes) {
    // An index wraps at the number of lanes, so its low byte is all that counts.
    const int source = index.data[byte] * lane_bytes % kVectorBytes;
    std::memcpy(result.data + byte, from.data + source, lane_bytes);
    if (index.undefined[byte] == 0) std::memcpy(result.undefined + byte, from.undefined + source, lane_bytes);
  }
  to = result;
}

void squeeze(int lane_bytes, Register& to, const Register& from, const Mask& mask) {
  Register result;
  int kept = 0, byte = 0;
  // From the first undefined bit of the mask on, every lane stays undefined.
  for (; byte < kVectorBytes && mask.bits[byte] < Mask::kUndefined; byte += lane_bytes) {
    if (mask.bits[byte] == 0) continue;
    std::memcpy(result.data + kept, from.data + byte, lane_bytes);
    std::memcpy(result.undefined + kept, from.undefined + byte, lane_bytes);
    kept += lane_bytes;
  }
  if (byte == kVectorBytes) std::memset(result.undefined + kept, 0, kVectorBytes - kept);
  to = result;
}

void pack(std::uint8_t* to, const std::uint8_t* from, int narrow_bytes, bool highest) {
  constexpr int kHalf = kVectorBytes / 2;
  std::uint8_t result[kVectorBytes] = {};
  restride(result + (highest ? kHalf : 0), narrow_bytes, from, 2 * narrow_bytes, narrow_bytes,
           kHalf / narrow_bytes);
  std::memcpy(to, result, kVectorBytes);
}

void unpack(std::uint8_t* to, const std::uint8_t* from, int narrow_bytes, bool highest, bool extend_sign) {
  constexpr int kHalf = kVectorBytes / 2;
  std::uint8_t result[kVectorBytes] = {};
  restride(result, 2 * narrow_bytes, from + (highest ? kHalf : 0), narrow_bytes, narrow_bytes,
           kHalf / narrow_bytes);
  for (int byte = narrow_bytes; extend_sign && byte < kVectorBytes; byte += 2 * narrow_bytes)
    std::memset(result + byte, result[byte - 1] >= 0x80 ? 0xFF : 0, narrow_bytes);
  std::memcpy(to, result, kVectorBytes);
}

void interleave(std::uint8_t* low, std::uint8_t* high, const std::uint8_t* a, const std::uint8_t* b,
                int lane_bytes) {
  std::uint8_t both[2 * kVectorBytes];
  restride(both, 2 * lane_bytes, a, lane_bytes, lane_bytes, kVectorBytes / lane_bytes);
  restride(both + lane_bytes, 2 * lane_bytes, b, lane_bytes, lane_bytes, kVectorBytes / lane_bytes);
  std::memcpy(low, both, kVectorBytes);
  std::memcpy(high, both + kVectorBytes, kVectorBytes);
}

void deinterleave(std::uint8_t* even, std::uint8_t* odd, const std::uint8_t* a, const std::uint8_t* b,
                  int lane_bytes) {
  std::uint8_t both[2 * kVectorBytes];
  std::memcpy(both, a, kVectorBytes);
  std::memcpy(both + kVectorBytes, b, kVectorBytes);
  restride(even, lane_bytes, both, 2 * lane_bytes, lane_bytes, kVectorBytes / lane_bytes);
  restride(odd, lane_bytes, both + lane_bytes, 2 * lane_bytes, lane_bytes, kVectorBytes / lane_bytes);
}

}  // namespace quantfuzz::ascend::model
