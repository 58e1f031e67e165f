// The register API's loads and stores. Each has a newer name and an older one that starts with DataCopy.
#pragma once

#include "registers.h"

namespace AscendC::Reg {

// clang-format off
enum class LoadDist : uint8_t {
  DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
  DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_BLK, DIST_E2B_B16, DIST_E2B_B32,
  DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32
};
enum class StoreDist : uint8_t {
  DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32,
  DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
  DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32
};
// clang-format on
enum class MaskDist : uint8_t { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };
enum class MemType : uint8_t { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

// The model stores unaligned data at once, so these hold nothing.
struct UnalignReg {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
  int64_t bytes = 0;
};
template <class T>
AddrReg CreateAddrReg(uint16_t i0, uint32_t stride0, uint16_t i1 = 0, uint32_t stride1 = 0, uint16_t i2 = 0,
                      uint32_t stride2 = 0, uint16_t i3 = 0, uint32_t stride3 = 0) {
  return {(int64_t{i0} * stride0 + int64_t{i1} * stride1 + int64_t{i2} * stride2 + int64_t{i3} * stride3) *
          int64_t{sizeof(T)}};
}

// The model keeps the vector unit's loads and stores in order.
template <MemType, MemType>
void LocalMemBar() {}

namespace detail {

constexpr qf::Spread spread(LoadDist dist, int first = 0) {
  constexpr int kAll = qf::kVectorBytes;
  // clang-format off
  constexpr qf::Spread kSpreads[] = {
      {1, 1}, {1, 1, 1, 1, 0, 1, 1}, {2, 2, 1, 1, 0, 1, 2}, {4, 4, 1, 1, 0, 1, 4},
      {1, 1, 2}, {2, 2, 2}, {1, 1, 1, 2, 0, 2 * kAll}, {2, 2, 1, 2},
      {1, 2}, {2, 4}, {4, 8}, {1, 4}, {8, 8, 1, 1, 0, 4}, {2, 2, 16, 1, 0, kAll, 16}, {4, 4, 8},
      {1, 1, 1, 2, 0, 2 * kAll}, {2, 2, 1, 2}, {4, 4, 1, 2}};
  // clang-format on
  qf::Spread result = kSpreads[static_cast<int>(dist)];
  result.first = first;
  return result;
}

constexpr qf::Spread unaligned(int size) { return {size, size, 1, 1, 0, qf::kVectorBytes, size}; }

template <StoreDist kDist, int kSize>
void store(void* to, const qf::Register& from, const MaskReg& mask, qf::Site at) {
  static_assert(kDist < StoreDist::DIST_INTLV_B8, "an interleaving store takes two registers");
  constexpr qf::Spread kSpreads[] = {{kSize, kSize}, {1, 1}, {2, 2}, {4, 4}, unaligned(1), unaligned(2),
                                     unaligned(4),   {1, 2}, {2, 4}, {4, 8}, {1, 4}};
  constexpr qf::Spread kSpread = kSpreads[static_cast<int>(kDist)];
  // A store of the first element ignores the mask.
  constexpr bool kFirst = kSpread.alignment < qf::kBlockBytes;
  qf::store(to, from, kSpread, kFirst ? 1 : qf::kVectorBytes / kSpread.lane_bytes, kFirst ? nullptr : &mask,
            at);
}

// An interleaving store ignores the mask too.
template <StoreDist kDist>
void store_two(void* to, const qf::Register& a, const qf::Register& b, qf::Site at) {
  static_assert(kDist >= StoreDist::DIST_INTLV_B8, "only an interleaving store takes two registers");
  constexpr int kSize = kDist == StoreDist::DIST_INTLV_B8 ? 1 : kDist == StoreDist::DIST_INTLV_B16 ? 2 : 4;
  qf::Register halves[2];
  qf::interleave(halves[0].data, halves[1].data, a.data, b.data, kSize);
  qf::interleave(halves[0].undefined, halves[1].undefined, a.undefined, b.undefined, kSize);
  for (int i = 0; i < 2; ++i)
    qf::store(static_cast<uint8_t*>(to) + i * qf::kVectorBytes, halves[i], {8, 8}, qf::kVectorBytes / 8,
              nullptr, at);
}

template <class T>
T* plus(T* address, AddrReg offset) {
  return address + offset.bytes / int64_t{sizeof(T)};
}

// The address to use: with POST_MODE_UPDATE the present one, which then moves on by `step` elements.
template <PostLiteral kMode, class T>
T* next(T*& address, int64_t step) {
  if (kMode == PostLiteral::POST_MODE_NORMAL) return address + step;
  return (address += step) - step;
}

template <class R>
using IfRegister = std::enable_if_t<std::is_base_of_v<qf::Register, R>, int>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QF_LOADS(Name)                                                                                     \
  template <class T, LoadDist kDist = LoadDist::DIST_NORM, class R, detail::IfRegister<R> = 0>             \
  void Name(R& to, T* from, AddrReg offset = {}, QF_AT) {                                                  \
    qf::load(to, detail::plus(from, offset), detail::spread(kDist), at);                                   \
  }                                                                                                        \
  template <class T, PostLiteral kMode, LoadDist kDist = LoadDist::DIST_NORM, class R,                     \
            detail::IfRegister<R> = 0>                                                                     \
  void Name(R& to, T*& from, int32_t step, QF_AT) {                                                        \
    qf::load(to, detail::next<kMode>(from, step), detail::spread(kDist), at);                              \
  }                                                                                                        \
  template <class T, LoadDist kDist, class R, detail::IfRegister<R> = 0>                                   \
  void Name(R& even, R& odd, T* from, AddrReg offset = {}, QF_AT) {                                        \
    qf::load(even, detail::plus(from, offset), detail::spread(kDist), at);                                 \
    qf::load(odd, detail::plus(from, offset), detail::spread(kDist, 1), at);                               \
  }                                                                                                        \
  template <class T, PostLiteral kMode, LoadDist kDist, class R, detail::IfRegister<R> = 0>                \
  void Name(R& even, R& odd, T*& from, int32_t step, QF_AT) {                                              \
    Name<T, kDist>(even, odd, detail::next<kMode>(from, step), {}, at);                                    \
  }                                                                                                        \
  template <class T, DataCopyMode, class R, detail::IfRegister<R> = 0>                                     \
  void Name(R& to, T* from, uint32_t stride, const MaskReg& mask, QF_AT) {                                 \
    qf::load_blocks(to, from, stride, mask, at);                                                           \
  }                                                                                                        \
  template <class T, DataCopyMode, PostLiteral kMode, class R, detail::IfRegister<R> = 0>                  \
  void Name(R& to, T*& from, uint32_t stride, uint32_t blocks, const MaskReg& mask, QF_AT) {               \
    qf::load_blocks(to, detail::next<kMode>(from, blocks * (ONE_BLK_SIZE / sizeof(T))), stride, mask, at); \
  }                                                                                                        \
  template <class T, MaskDist kDist = MaskDist::DIST_NORM>                                                 \
  void Name(MaskReg& to, T* from, AddrReg offset = {}, QF_AT) {                                            \
    qf::load(to, detail::plus(from, offset), kDist == MaskDist::DIST_US ? 2 : 1,                           \
             kDist == MaskDist::DIST_DS ? 2 : 1, at);                                                      \
  }                                                                                                        \
  template <class T, PostLiteral kMode, MaskDist kDist = MaskDist::DIST_NORM>                              \
  void Name(MaskReg& to, T*& from, int32_t step, QF_AT) {                                                  \
    Name<T, kDist>(to, detail::next<kMode>(from, step), {}, at);                                           \
  }
#define QF_STORES(Name)                                                                                     \
  template <class T, StoreDist kDist = StoreDist::DIST_NORM>                                                \
  void Name(T* to, const qf::Register& from, const MaskReg& mask, QF_AT) {                                  \
    detail::store<kDist, sizeof(T)>(to, from, mask, at);                                                    \
  }                                                                                                         \
  template <class T, StoreDist kDist = StoreDist::DIST_NORM>                                                \
  void Name(T* to, const qf::Register& from, AddrReg offset, const MaskReg& mask, QF_AT) {                  \
    detail::store<kDist, sizeof(T)>(detail::plus(to, offset), from, mask, at);                              \
  }                                                                                                         \
  template <class T, PostLiteral kMode, StoreDist kDist = StoreDist::DIST_NORM>                             \
  void Name(T*& to, const qf::Register& from, int32_t step, const MaskReg& mask, QF_AT) {                   \
    detail::store<kDist, sizeof(T)>(detail::next<kMode>(to, step), from, mask, at);                         \
  }                                                                                                         \
  template <class T, StoreDist kDist>                                                                       \
  void Name(T* to, const qf::Register& a, const qf::Register& b, const MaskReg&, QF_AT) {                   \
    detail::store_two<kDist>(to, a, b, at);                                                                 \
  }                                                                                                         \
  template <class T, StoreDist kDist>                                                                       \
  void Name(T* to, const qf::Register& a, const qf::Register& b, AddrReg offset, const MaskReg&, QF_AT) {   \
    detail::store_two<kDist>(detail::plus(to, offset), a, b, at);                                           \
  }                                                                                                         \
  template <class T, DataCopyMode>                                                                          \
  void Name(T* to, const qf::Register& from, uint32_t stride, const MaskReg& mask, QF_AT) {                 \
    qf::store_blocks(to, from, stride, sizeof(T), mask, at);                                                \
  }                                                                                                         \
  template <class T, DataCopyMode, PostLiteral kMode>                                                       \
  void Name(T*& to, const qf::Register& from, uint32_t stride, uint32_t blocks, const MaskReg& mask,        \
            QF_AT) {                                                                                        \
    qf::store_blocks(detail::next<kMode>(to, blocks * (ONE_BLK_SIZE / sizeof(T))), from, stride, sizeof(T), \
                     mask, at);                                                                             \
  }                                                                                                         \
  template <class T, MaskDist kDist = MaskDist::DIST_NORM>                                                  \
  void Name(T* to, const MaskReg& from, AddrReg offset = {}, QF_AT) {                                       \
    qf::store(detail::plus(to, offset), from, kDist == MaskDist::DIST_PACK ? 2 : 1, at);                    \
  }                                                                                                         \
  template <class T, PostLiteral kMode, MaskDist kDist = MaskDist::DIST_NORM>                               \
  void Name(T*& to, const MaskReg& from, int32_t step, QF_AT) {                                             \
    Name<T, kDist>(detail::next<kMode>(to, step), from, {}, at);                                            \
  }
#define QF_UNALIGNED(Pre, Load, Store, Post)                                                 \
  template <class T>                                                                         \
  void Pre(UnalignReg&, T*) {}                                                               \
  template <class T>                                                                         \
  void Load(qf::Register& to, UnalignReg&, T* from, QF_AT) {                                 \
    qf::load(to, from, detail::unaligned(sizeof(T)), at);                                    \
  }                                                                                          \
  template <class T, PostLiteral kMode = PostLiteral::POST_MODE_UPDATE>                      \
  void Load(qf::Register& to, UnalignReg&, T*& from, uint32_t step, QF_AT) {                 \
    qf::load(to, detail::next<kMode>(from, step), detail::unaligned(sizeof(T)), at);         \
  }                                                                                          \
  template <class T, PostLiteral kMode = PostLiteral::POST_MODE_UPDATE>                      \
  void Store(T*& to, const qf::Register& from, UnalignReg&, uint32_t count, QF_AT) {         \
    qf::store(to, from, detail::unaligned(sizeof(T)), static_cast<int>(count), nullptr, at); \
    if (kMode == PostLiteral::POST_MODE_UPDATE) to += count;                                 \
  }                                                                                          \
  template <class T, PostLiteral kMode = PostLiteral::POST_MODE_UPDATE>                      \
  void Post(T*& to, UnalignReg&, int32_t step) {                                             \
    detail::next<kMode>(to, step);                                                           \
  }
#define QF_INDEXED(Gather, Scatter)                                                                   \
  template <class = DefaultType, class T, class = DefaultType, class E, class Index>                  \
  void Gather(RegTensor<E>& to, T* base, const RegTensor<Index>& index, const MaskReg& mask, QF_AT) { \
    static_assert(sizeof(E) == sizeof(Index),                                                         \
                  "a gather whose index is not as wide as its lanes is not modelled");                \
    qf::gather(to, base, sizeof(T), index, sizeof(Index), mask, at);                                  \
  }                                                                                                   \
  template <class T, class = DefaultType, class Index>                                                \
  void Scatter(T* base, const qf::Register& from, const RegTensor<Index>& index, const MaskReg& mask, \
               QF_AT) {                                                                               \
    static_assert(sizeof(T) <= sizeof(Index), "a scatter of 64-bit elements is not modelled");        \
    qf::scatter(base, from, sizeof(T), index, sizeof(Index), mask, at);                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_LOADS(LoadAlign)
QF_LOADS(DataCopy)
QF_STORES(StoreAlign)
QF_STORES(DataCopy)
QF_UNALIGNED(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
QF_UNALIGNED(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
QF_INDEXED(Gather, Scatter)
QF_INDEXED(DataCopyGather, DataCopyScatter)
#undef QF_LOADS
#undef QF_STORES
#undef QF_UNALIGNED
#undef QF_INDEXED

template <class T>
void Load(qf::Register& to, T* from, QF_AT) {
  qf::load(to, from, detail::unaligned(sizeof(T)), at);
}
template <class T>
void Store(T* to, const qf::Register& from, uint32_t count = VECTOR_REG_WIDTH / sizeof(T), QF_AT) {
  qf::store(to, from, detail::unaligned(sizeof(T)), static_cast<int>(count), nullptr, at);
}

}  // namespace AscendC::Reg
