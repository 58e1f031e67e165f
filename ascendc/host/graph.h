// Stand-ins for the graph engine's dtypes, shapes and attributes, as an operator's host code sees them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "quantfuzz/ascend.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
inline constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649,
                             GRAPH_PARAM_OUT_OF_RANGE = 50331650;
inline constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;

// clang-format off
enum DataType : int32_t {
  DT_FLOAT = 0, DT_FLOAT16 = 1, DT_INT8 = 2, DT_INT32 = 3, DT_UINT8 = 4, DT_INT16 = 6, DT_UINT16 = 7,
  DT_UINT32 = 8, DT_INT64 = 9, DT_UINT64 = 10, DT_DOUBLE = 11, DT_BOOL = 12, DT_BF16 = 27, DT_UNDEFINED = 28,
  DT_INT4 = 29, DT_HIFLOAT8 = 34, DT_FLOAT8_E5M2 = 35, DT_FLOAT8_E4M3FN = 36, DT_FLOAT8_E8M0 = 37,
  DT_FLOAT6_E3M2 = 38, DT_FLOAT6_E2M3 = 39, DT_FLOAT4_E2M1 = 40, DT_FLOAT4_E1M2 = 41, DT_MAX = 43
};
// clang-format on
enum Format : int32_t { FORMAT_NCHW = 0, FORMAT_NHWC = 1, FORMAT_ND = 2, FORMAT_FRACTAL_NZ = 29 };
inline constexpr int32_t kDataTypeSizeBitOffset = 1000;

// A size below a byte is given in bits, plus kDataTypeSizeBitOffset.
inline int GetSizeByDataType(DataType type) {
  switch (type) {
    case DT_INT4:
    case DT_FLOAT4_E2M1:
    case DT_FLOAT4_E1M2: return kDataTypeSizeBitOffset + 4;
    case DT_FLOAT6_E3M2:
    case DT_FLOAT6_E2M3: return kDataTypeSizeBitOffset + 6;
    case DT_INT8:
    case DT_UINT8:
    case DT_BOOL:
    case DT_HIFLOAT8:
    case DT_FLOAT8_E5M2:
    case DT_FLOAT8_E4M3FN:
    case DT_FLOAT8_E8M0: return 1;
    case DT_FLOAT16:
    case DT_BF16:
    case DT_INT16:
    case DT_UINT16: return 2;
    case DT_FLOAT:
    case DT_INT32:
    case DT_UINT32: return 4;
    case DT_INT64:
    case DT_UINT64:
    case DT_DOUBLE: return 8;
    case DT_UNDEFINED:
    case DT_MAX: break;
  }
  return -1;
}
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

struct TypeUtils {
  static std::string DataTypeToSerialString(DataType type) { return "dtype " + std::to_string(type); }
  static std::string FormatToSerialString(Format format) { return "format " + std::to_string(format); }
  static bool GetDataTypeLength(DataType type, uint32_t& bytes) {
    bytes = GetSizeByDataType(type);
    return GetSizeByDataType(type) > 0;
  }
};

}  // namespace ge

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(std::initializer_list<int64_t> sizes) {
    for (const int64_t size : sizes) AppendDim(size);
  }
  [[nodiscard]] size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = std::min(rank, kMaxDimNum); }
  [[nodiscard]] int64_t GetDim(size_t axis) const {
    return axis < kMaxDimNum ? sizes_[axis] : kInvalidDimValue;
  }
  void SetDim(size_t axis, int64_t size) {
    if (axis < kMaxDimNum) sizes_[axis] = size;
  }
  Shape& AppendDim(int64_t size) {
    SetDim(rank_, size);
    SetDimNum(rank_ + 1);
    return *this;
  }
  [[nodiscard]] bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  [[nodiscard]] int64_t GetShapeSize() const {
    int64_t count = 1;
    for (size_t axis = 0; axis < rank_; ++axis) count *= sizes_[axis];
    return count;
  }
  const int64_t& operator[](size_t axis) const { return sizes_[axis]; }
  int64_t& operator[](size_t axis) { return sizes_[axis]; }
  bool operator==(const Shape& other) const {
    return std::equal(sizes_, sizes_ + rank_, other.sizes_, other.sizes_ + other.rank_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t sizes_[kMaxDimNum] = {};
};

// One class answers for a tensor's shape, description and data. Every tensor is in the format ND.
struct Tensor {
  [[nodiscard]] const Shape& GetStorageShape() const { return shape; }
  [[nodiscard]] const Shape& GetOriginShape() const { return shape; }
  [[nodiscard]] const Shape& GetShape() const { return shape; }
  [[nodiscard]] int64_t GetShapeSize() const { return shape.GetShapeSize(); }
  [[nodiscard]] ge::DataType GetDataType() const { return dtype; }
  [[nodiscard]] const Tensor& GetFormat() const { return *this; }
  [[nodiscard]] ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }
  [[nodiscard]] ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
  [[nodiscard]] const void* GetAddr() const { return data; }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(data);
  }
  // Host code compares these only as a StorageShape.
  bool operator==(const Tensor& other) const { return shape == other.shape; }

  Shape shape;
  ge::DataType dtype = ge::DT_UNDEFINED;  // In a tensor that the call lacks.
  const void* data = nullptr;
};
using StorageShape = Tensor;
using CompileTimeTensorDesc = Tensor;

// A list attribute.
struct ContinuousVector {
  [[nodiscard]] size_t GetSize() const { return size; }
  [[nodiscard]] const void* GetData() const { return data; }
  const void* data = nullptr;
  size_t size = 0;
};
template <class T>
struct TypedContinuousVector : ContinuousVector {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the name is the toolkit's.
  [[nodiscard]] const T* GetData() const { return static_cast<const T*>(data); }
};

struct RuntimeAttrs {
  // An integer may be read as any narrower one or as a bool, because the host is little-endian.
  template <class T>
  const T* GetAttrPointer(size_t index) const {
    if (index >= values.size()) return nullptr;
    const auto& value = values[index];
    if constexpr (std::is_base_of_v<ContinuousVector, T>) {
      auto list = std::make_shared<T>();
      list->data = value.list.data();
      list->size = value.integer;
      lists.push_back(list);
      return list.get();
    } else {
      static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>, "this type of attribute is not modelled");
      const void* number = value.is_real ? static_cast<const void*>(&value.real) : &value.integer;
      return static_cast<const T*>(value.text != nullptr ? value.text : number);
    }
  }
  [[nodiscard]] const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  [[nodiscard]] const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  [[nodiscard]] const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  [[nodiscard]] const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  [[nodiscard]] auto GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  [[nodiscard]] auto GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  [[nodiscard]] size_t GetAttrNum() const { return values.size(); }

  std::vector<quantfuzz::ascend::Attribute> values;
  mutable std::vector<std::shared_ptr<void>> lists;  // Keeps those that were handed out alive.
};

}  // namespace gert
