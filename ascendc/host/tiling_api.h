// All that an operator's host tiling code includes from the toolkit, as stand-ins.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>

#include "../api/base_math.h"
#include "../api/compiler.h"
#include "definition.h"

// The class has the layout of the plain struct that the kernel gets from the same lines.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and statements.
#define BEGIN_TILING_DATA_DEF(Name)                                                                \
  struct Name {                                                                                    \
    size_t GetDataSize() const { return sizeof *this; }                                            \
    void SetDataPtr(void* to) const { ::quantfuzz::ascend::host::mirror(this, sizeof *this, to); } \
    void SaveToBuffer(void* to, size_t room) const { std::memcpy(to, this, std::min(room, sizeof *this)); }
#define TILING_DATA_FIELD_DEF(Type, name)                                                                  \
  Type name##_ = {};                                                                                       \
  void set_##name(Type value) { ::quantfuzz::ascend::host::note_set(&(name##_ = value), sizeof name##_); } \
  Type get_##name() const { return name##_; }
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)              \
  Type name##_[count] = {};                                       \
  void set_##name(const Type* values) {                           \
    std::copy_n(values, count, name##_);                          \
    ::quantfuzz::ascend::host::note_set(name##_, sizeof name##_); \
  }                                                               \
  Type* get_##name() { return name##_; }
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name;
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(Op, Name)

#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (false)
// NOLINTEND(bugprone-macro-parentheses)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, QF_LOG_ERROR, return ge::GRAPH_FAILED)

// A check sends thousands of invalid calls, so logs are dropped. The first error's place goes into the
// refusal.
#define QF_LOG_ERROR ::quantfuzz::ascend::host::note_error(__FILE__, __LINE__)
#define OP_LOGD(...) (void)0
#define OP_LOGI(...) (void)0
#define OP_LOGW(...) (void)0
#define OP_LOGE(...) QF_LOG_ERROR
#define REPORT_INNER_ERR_MSG(...) QF_LOG_ERROR
#define REPORT_CALL_ERROR(...) QF_LOG_ERROR
#define OP_LOGE_WITHOUT_REPORT(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_VALUE(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPE(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_DTYPE(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_FORMAT(...) QF_LOG_ERROR
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) QF_LOG_ERROR
#define OP_LOGE_WITH_INVALID_ATTR(...) QF_LOG_ERROR
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) QF_LOG_ERROR
#define OP_LOGE_WITH_INVALID_INPUT(...) QF_LOG_ERROR
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) QF_LOG_ERROR
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) QF_LOG_ERROR

// Host code opens this namespace, and expects the toolkit's headers to have brought in these names.
namespace AscendC {}
using std::map, std::string, std::vector;  // NOLINT(misc-unused-using-decls)

inline constexpr int EOK = 0;
using errno_t = int;
inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t bytes) {
  if (bytes <= room) std::memcpy(to, from, bytes);
  return bytes <= room ? EOK : -1;
}
inline errno_t memset_s(void* to, size_t room, int value, size_t bytes) {
  if (bytes <= room) std::memset(to, value, bytes);
  return bytes <= room ? EOK : -1;
}

inline errno_t strcat_s(char* to, size_t room, const char* from) {
  const size_t used = std::strlen(to);
  return memcpy_s(to + used, room - std::min(room, used), from, std::strlen(from) + 1);
}

enum : uint8_t { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR };
enum : uint8_t { OP };
enum : uint8_t { DLOG_TYPE_DEBUG };
inline int32_t CheckLogLevel(int32_t, int32_t) { return 0; }
inline int32_t AlogCheckDebugLevel(int32_t, int32_t) { return 0; }
#define AlogRecord(...) (void)0

namespace Ops::Base {

struct BroadcastCompileInfo {
  bool isAscendC = true;
  uint64_t coreNum = 0, ubSize = 0;
};

inline const char* GetSafeStr(const char* text) { return text != nullptr ? text : "nil"; }
inline const char* GetOpInfo(const char* name) { return GetSafeStr(name); }
inline const char* GetOpInfo(const std::string& name) { return name.c_str(); }
inline const char* GetOpInfo(const gert::TilingContext* context) { return context->op; }
inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) {
  std::string text = "[";
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis)
    text += (axis > 0 ? ", " : "") + std::to_string(shape[axis]);
  return text + "]";
}
inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape kOne = {1};
  return shape.IsScalar() ? kOne
                          : shape;  // NOLINT(bugprone-return-const-ref-from-parameter): as the toolkit.
}
// A call's shapes are always known.
inline bool IsUnknownRank(const gert::Shape&) { return false; }
inline bool IsUnknownShape(const gert::Shape&) { return false; }
template <class T>
bool IsFloatEqual(T a, T b) {
  return std::abs(a - b) <= std::numeric_limits<T>::epsilon();
}
inline uint32_t GetCacheLineSize(const gert::TilingContext*) { return 256; }
inline uint32_t GetAivCoreNum(const gert::TilingContext* context) { return context->platform.cores; }
inline uint32_t GetUbSize(const gert::TilingContext* context) {
  return quantfuzz::ascend::local_memory_bytes(context->platform.arch);
}

}  // namespace Ops::Base
