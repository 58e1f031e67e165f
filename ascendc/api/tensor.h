// LocalTensor and GlobalTensor.
#pragma once

#include "types.h"

namespace AscendC {

enum class DataFormat : uint8_t { ND };
enum class CacheMode : uint8_t {
  CACHE_MODE_DISABLE,
  CACHE_MODE_NORMAL,
  CACHE_MODE_LAST,
  CACHE_MODE_PERSISTENT
};
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t* sizes, DataFormat = DataFormat::ND) : shapeDim(rank) {
    for (int i = 0; i < rank && i < 8; ++i) shape[i] = sizes[i];
  }
  uint8_t shapeDim = 0;
  uint32_t shape[8] = {};
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(qf::Local memory) : place(memory) {}
  LocalTensor(TPosition, uint32_t address, uint32_t count, QF_AT)
      : place(qf::place_buffer(address, qf::size_of<T>(count), at)) {}

  // The offset has 32 bits, as on the device.
  LocalTensor operator[](uint32_t offset) const {
    const int64_t bytes = qf::size_of<T>(static_cast<int32_t>(offset));
    return LocalTensor({place.address + bytes, place.bytes - bytes, place.buffer});
  }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(place);
  }

  T GetValue(uint32_t index, QF_AT) const {
    static_assert(!std::is_same_v<T, int4b_t>, "GetValue of int4b_t is not modelled");
    T value;
    qf::get_value(place, qf::size_of<T>(static_cast<int32_t>(index)), &value, sizeof value, at);
    return value;
  }
  template <class U>
  void SetValue(uint32_t index, U given, QF_AT) const {
    static_assert(!std::is_same_v<T, int4b_t>, "SetValue of int4b_t is not modelled");
    const T value = static_cast<T>(given);
    qf::set_value(place, qf::size_of<T>(static_cast<int32_t>(index)), &value, sizeof value, at);
  }

  // What tensor(i) gives, so that both reading it and assigning to it are checked.
  struct Element {
    const LocalTensor& tensor;
    uint32_t index;
    qf::Site at;
    operator T() const { return tensor.GetValue(index, at); }
    void operator=(T value) const { tensor.SetValue(index, value, at); }
    void operator=(const Element& other) const { *this = static_cast<T>(other); }
  };
  Element operator()(uint32_t index, QF_AT) const { return {*this, index, at}; }

  T* GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<T*>(qf::pointer_to((*this)[offset].place));
  }
  [[nodiscard]] uint32_t GetSize() const { return place.bytes * 2 / qf::size_of<T>(2); }
  void SetSize(uint32_t count) { place.bytes = qf::size_of<T>(count); }
  void SetBufferLen(uint32_t bytes) { place.bytes = bytes; }
  void SetShapeInfo(const ShapeInfo& info) { shape_ = info; }
  [[nodiscard]] ShapeInfo GetShapeInfo() const { return shape_; }

  qf::Local place;

 private:
  ShapeInfo shape_;
};

// Hands out local memory from its start, for kernels that have no TPipe.
enum class Hardware : uint8_t { UB };
template <Hardware = Hardware::UB>
class LocalMemAllocator {
 public:
  [[nodiscard]] uint32_t GetCurAddr() const { return next_; }
  template <class T>
  LocalTensor<T> Alloc(uint32_t count, QF_AT) {
    const LocalTensor<T> tensor(TPosition::VECCALC, next_, count, at);
    next_ += qf::size_of<T>(count);
    return tensor;
  }
  template <class T, uint32_t kCount>
  LocalTensor<T> Alloc(QF_AT) {
    return Alloc<T>(kCount, at);
  }
  template <TPosition, class T>
  LocalTensor<T> Alloc(uint32_t count, QF_AT) {
    return Alloc<T>(count, at);
  }
  template <TPosition, class T, uint32_t kCount>
  LocalTensor<T> Alloc(QF_AT) {
    return Alloc<T>(kCount, at);
  }

 private:
  uint32_t next_ = 0;
};

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  // The device does not hold accesses to `count`, so only the whole tensor bounds them.
  void SetGlobalBuffer(T* data, uint64_t count = 0) {
    place = {const_cast<uint8_t*>(reinterpret_cast<const uint8_t*>(data)), 0};
    count_ = count;
  }
  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.place.offset += qf::size_of<T>(static_cast<int64_t>(offset));
    rest.count_ = count_ > offset ? count_ - offset : 0;
    return rest;
  }
  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.place = place;
    return other;
  }
  T GetValue(uint64_t index, QF_AT) const {
    static_assert(!std::is_same_v<T, int4b_t>, "GetValue of int4b_t is not modelled");
    std::remove_const_t<T> value;
    qf::get_value((*this)[index].place, &value, sizeof value, at);
    return value;
  }
  void SetValue(uint64_t index, T value, QF_AT) const {
    qf::set_value((*this)[index].place, &value, sizeof value, at);
  }
  const T operator()(uint64_t index, QF_AT) const { return GetValue(index, at); }
  T* GetPhyAddr(uint64_t offset = 0) const {
    return reinterpret_cast<T*>(place.base + (*this)[offset].place.offset);
  }
  [[nodiscard]] uint64_t GetSize() const { return count_; }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}

  qf::Global place;

 private:
  uint64_t count_ = 0;
};

// Every LocalTensor of the model lies in the vector unit's memory, which is all that callers ask of this.
template <class T>
void CheckTensorPosition(const LocalTensor<T>&, const char*, const char*) {}

}  // namespace AscendC
