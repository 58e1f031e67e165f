// The register API's types, and its masks.
#pragma once

#include "precision.h"

namespace AscendC {

template <auto kFunction, class... Arguments>
void asc_vf_call(Arguments&&... arguments) {
  kFunction(static_cast<Arguments&&>(arguments)...);
}
template <auto kFunction, class... Arguments>
void VF_CALL(Arguments&&... arguments) {
  kFunction(static_cast<Arguments&&>(arguments)...);
}

namespace Reg {

enum class RegLayout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };
enum class MaskPattern : uint8_t {
  ALL,
  VL1,
  VL2,
  VL3,
  VL4,
  VL8,
  VL16,
  VL32,
  VL64,
  VL128,
  M3,
  M4,
  H,
  Q,
  ALLF
};

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};
struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};
struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};
struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo = ExpAlgo::INTRINSIC;
};
using LnSpecificMode = ExpSpecificMode;
using LogSpecificMode = ExpSpecificMode;
struct DefaultType {};
// RegTraitNumTwo, a pair of registers, is not modelled.
struct RegTrait {};
inline constexpr RegTrait RegTraitNumOne;

template <class T, const RegTrait& = RegTraitNumOne>
struct RegTensor : qf::Register {
  using ActualT = T;
};
struct MaskReg : qf::Mask {};

// The element type that a call names, or else its register's.
template <class Named, class Register>
using Element = std::conditional_t<std::is_same_v<Named, DefaultType>, typename Register::ActualT, Named>;

template <class T, MaskPattern kPattern = MaskPattern::ALL, const RegTrait& = RegTraitNumOne>
MaskReg CreateMask() {
  constexpr int kLanes = VECTOR_REG_WIDTH / sizeof(T);
  constexpr int kCounts[] = {kLanes, 1,   2,      3,      4,          8,          16, 32,
                             64,     128, kLanes, kLanes, kLanes / 2, kLanes / 4, 0};
  MaskReg mask;
  qf::set_lanes(mask, sizeof(T), kCounts[static_cast<int>(kPattern)],
                kPattern == MaskPattern::M3   ? 3
                : kPattern == MaskPattern::M4 ? 4
                                              : 1);
  return mask;
}

template <class T, const RegTrait& = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& remaining) {
  constexpr uint32_t kLanes = VECTOR_REG_WIDTH / sizeof(T);
  MaskReg mask;
  qf::set_lanes(mask, sizeof(T), remaining);
  remaining -= remaining < kLanes ? remaining : kLanes;
  return mask;
}

// Each of these has an older name that starts with Mask.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define QF_MASK_CALL(head, Name, Older, ...) head void Name __VA_ARGS__ head void Older __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
QF_MASK_CALL(inline, And, MaskAnd, (MaskReg& to, const MaskReg& a, const MaskReg& b, const MaskReg& mask) {
  qf::combine(qf::Op::bit_and, to, a, b, mask);
})
QF_MASK_CALL(inline, Or, MaskOr, (MaskReg& to, const MaskReg& a, const MaskReg& b, const MaskReg& mask) {
  qf::combine(qf::Op::bit_or, to, a, b, mask);
})
QF_MASK_CALL(inline, Xor, MaskXor, (MaskReg& to, const MaskReg& a, const MaskReg& b, const MaskReg& mask) {
  qf::combine(qf::Op::bit_xor, to, a, b, mask);
})
QF_MASK_CALL(inline, Not, MaskNot, (MaskReg& to, const MaskReg& a, const MaskReg& mask) {
  qf::combine(qf::Op::bit_not, to, a, a, mask);
})
QF_MASK_CALL(inline, Move, MaskMov, (MaskReg& to, const MaskReg& a, const MaskReg& mask) {
  qf::combine(qf::Op::move, to, a, a, mask);
})
QF_MASK_CALL(inline, Move, MaskMov, (MaskReg& to, const MaskReg& a) { to = a; })
QF_MASK_CALL(inline, Select, MaskSel, (MaskReg& to, const MaskReg& a, const MaskReg& b, const MaskReg& mask) {
  qf::select(to, a, b, mask);
})
QF_MASK_CALL(template <HighLowPart kPart = HighLowPart::LOWEST>, Pack, MaskPack,
             (MaskReg& to, const MaskReg& a) { qf::pack(to.bits, a.bits, 1, kPart == HighLowPart::HIGHEST); })
QF_MASK_CALL(template <HighLowPart kPart = HighLowPart::LOWEST>, UnPack, MaskUnPack,
             (MaskReg& to, const MaskReg& a) {
  qf::unpack(to.bits, a.bits, 1, kPart == HighLowPart::HIGHEST, false);
})
QF_MASK_CALL(template <class T>, Interleave, MaskInterleave,
             (MaskReg& low, MaskReg& high, const MaskReg& a, const MaskReg& b) {
  qf::interleave(low.bits, high.bits, a.bits, b.bits, sizeof(T));
})
QF_MASK_CALL(template <class T>, DeInterleave, MaskDeInterleave,
             (MaskReg& even, MaskReg& odd, const MaskReg& a, const MaskReg& b) {
  qf::deinterleave(even.bits, odd.bits, a.bits, b.bits, sizeof(T));
})
// clang-format on
#undef QF_MASK_CALL

}  // namespace Reg

namespace MicroAPI = Reg;  // NOLINT(misc-unused-alias-decls)

// Cast traits that the toolkit has for its own use, and that kernels use too.
#define QF_TRAIT(name, layout, saturation, round)                                           \
  inline constexpr Reg::CastTrait name = {Reg::RegLayout::layout, Reg::SatMode::saturation, \
                                          Reg::MaskMergeMode::ZEROING, RoundMode::round}
QF_TRAIT(layoutZMrgZ, ZERO, UNKNOWN, UNKNOWN);
QF_TRAIT(layoutZMrgZRndR, ZERO, UNKNOWN, CAST_RINT);
QF_TRAIT(layoutZSatSMrgZRndR, ZERO, SAT, CAST_RINT);
QF_TRAIT(LayoutZMrgZRndRSatS, ZERO, SAT, CAST_RINT);
QF_TRAIT(MrgZRndA, UNKNOWN, UNKNOWN, CAST_ROUND);
QF_TRAIT(MrgZRndR, UNKNOWN, UNKNOWN, CAST_RINT);
#undef QF_TRAIT

}  // namespace AscendC

using AscendC::asc_vf_call;  // NOLINT(misc-unused-using-decls)

// The compiler's own names for UpdateMask, and for CreateMask with every lane on.
using vector_bool = AscendC::Reg::MaskReg;
enum PostUpdate : uint8_t { POST_UPDATE };
enum AllLanes : uint8_t { PAT_ALL };
inline vector_bool plt_b8(uint32_t& remaining, PostUpdate) {
  return AscendC::Reg::UpdateMask<uint8_t>(remaining);
}
inline vector_bool plt_b16(uint32_t& remaining, PostUpdate) {
  return AscendC::Reg::UpdateMask<uint16_t>(remaining);
}
inline vector_bool plt_b32(uint32_t& remaining, PostUpdate) {
  return AscendC::Reg::UpdateMask<uint32_t>(remaining);
}
inline vector_bool pset_b8(AllLanes) { return AscendC::Reg::CreateMask<uint8_t>(); }
inline vector_bool pset_b16(AllLanes) { return AscendC::Reg::CreateMask<uint16_t>(); }
inline vector_bool pset_b32(AllLanes) { return AscendC::Reg::CreateMask<uint32_t>(); }
