// What a kernel's entry uses: its core, its tiling data, the workspace, and ways to stop.
#pragma once

#include "compiler.h"
#include "types.h"

namespace quantfuzz::ascend::model {
template <class Struct>
struct DefaultTiling {
  Struct& get();
};
}  // namespace quantfuzz::ascend::model

// Every core of the model is a vector core.
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)

// A kernel that tests the key with #if gets it from VARIANTS.
#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR (::quantfuzz::ascend::model::tiling_key())
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
// The host's default is a struct of this name. A variable may hide a struct, even in the same scope.
#define REGISTER_TILING_DEFAULT(Struct)                                                                      \
  [[maybe_unused]] constexpr ::quantfuzz::ascend::model::DefaultTiling<Struct> (*QuantfuzzDefaultTiling)() = \
      nullptr
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, bytes) \
  Struct name;                                           \
  __builtin_memcpy(static_cast<void*>(&name), static_cast<const uint8_t*>(bytes), sizeof name)
#define GET_TILING_DATA(name, bytes) \
  GET_TILING_DATA_WITH_STRUCT(std::remove_reference_t<decltype(QuantfuzzDefaultTiling().get())>, name, bytes)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, bytes) \
  const Struct* name = reinterpret_cast<const Struct*>(bytes)
#define GET_TILING_DATA_MEMBER(Struct, member, name, bytes)           \
  GET_TILING_DATA_WITH_STRUCT(Struct, quantfuzz_whole_##name, bytes); \
  const auto& name = quantfuzz_whole_##name.member
// NOLINTEND(bugprone-macro-parentheses)

#define KERNEL_LOG(...)
#define ASCENDC_ASSERT(condition, ...)   \
  do {                                   \
    if (!(condition)) ::AscendC::Trap(); \
  } while (false)
#define ASCENDC_DEBUG_ASSERT(...) ASCENDC_ASSERT(__VA_ARGS__)
#define ascendc_assert(...) ASCENDC_ASSERT(__VA_ARGS__)
#define ASSERT(condition) ASCENDC_ASSERT(condition, )

namespace AscendC {

inline constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
inline constexpr int32_t g_coreType = AIV;

[[noreturn]] inline void Trap(QF_AT) { qf::trap(at); }

inline int64_t GetBlockIdx() { return qf::core_index(); }
inline int64_t GetBlockNum() { return qf::core_count(); }
constexpr int64_t GetSubBlockIdx() { return 0; }
constexpr int64_t GetSubBlockNum() { return 1; }
constexpr int64_t GetTaskRation() { return 1; }
constexpr int64_t GetTaskRatio() { return 1; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

// The model keeps no part of the workspace for itself.
inline uint8_t* GetUserWorkspace(uint8_t* workspace) { return workspace; }
inline void SetSysWorkspace(uint8_t*) {}
inline void SetSysWorkspaceForce(uint8_t*) {}
inline void InitSocState() { qf::modes() = {}; }

template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr() {
  return static_cast<int64_t>(qf::control_register() >> kFirst & FULL_MASK >> (63 - kLast + kFirst));
}
template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value) {
  static_assert(kFirst == kLast && (kFirst == 48 || kFirst == 59 || kFirst == 60),
                "only bits 48, 59 and 60 of the control register are modelled");
  qf::control_register() =
      (qf::control_register() & ~(uint64_t{1} << kFirst)) | static_cast<uint64_t>(value & 1) << kFirst;
}

}  // namespace AscendC

// The compiler's own names for the core's index and the number of cores. They are objects and not macros,
// because kernels also give these names to variables.
namespace quantfuzz::ascend::model {
template <int (*kValue)()>
struct BuiltIn {
  operator int64_t() const { return kValue(); }
};
}  // namespace quantfuzz::ascend::model
inline constexpr AscendC::qf::BuiltIn<AscendC::qf::core_index> block_idx;
inline constexpr AscendC::qf::BuiltIn<AscendC::qf::core_count> block_num;
inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
