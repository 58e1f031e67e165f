// The tensors and workspaces that a launcher adds to a call's own.
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <new>
#include <numeric>

#include "ascendc/model/global_memory.h"
#include "quantfuzz/ascend.h"

namespace quantfuzz::ascend {
namespace {

using model::Region, model::Type;

// Tilings ask for workspaces of 16 MiB and more, which they hardly use. Filling those would take most of a
// check's time, so larger memory is mapped, and only its start is filled.
constexpr std::size_t kMaxHeapBytes = 1 << 20, kFilledStartBytes = 16 << 10;
// Keeps two tensors further apart than the margin by which an address past one still counts as its own.
constexpr std::size_t kGapBytes = 512;

thread_local std::vector<Region> live_regions;

Type element_type(int dtype) {
  constexpr std::pair<int, Type> kTypes[] = {{QF_FLOAT32, Type::f32},
                                             {QF_FLOAT16, Type::f16},
                                             {QF_BFLOAT16, Type::bf16},
                                             {QF_INT4, Type::i4},
                                             {QF_INT8, Type::i8},
                                             {QF_UINT8, Type::u8},
                                             {QF_INT16, Type::i16},
                                             {QF_UINT16, Type::u16},
                                             {QF_INT32, Type::i32},
                                             {QF_INT64, Type::i64},
                                             {QF_FLOAT8_E4M3FN, Type::e4m3},
                                             {QF_FLOAT8_E5M2, Type::e5m2},
                                             {QF_HIFLOAT8, Type::hif8},
                                             {QF_FLOAT4_E2M1FN, Type::e2m1},
                                             {QF_FLOAT8_E8M0FNU, Type::u8}};
  for (const auto& [ours, type] : kTypes) {
    if (ours == dtype) return type;
  }
  std::fprintf(stderr, "Memory: the model has no element type for the dtype %d\n", dtype);
  std::abort();
}

std::uint8_t* allocate(std::size_t bytes) {
  if (bytes <= kMaxHeapBytes) return new std::uint8_t[bytes + kGapBytes];
  void* const mapped =
      ::mmap(nullptr, bytes + kGapBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::uint8_t*>(mapped);
}

}  // namespace

const std::vector<Region>& model::launcher_regions() { return live_regions; }

struct Memory::Contents {
  const char* name;
  Region::Role role;
  int dtype;
  std::vector<std::int64_t> shape;
  double first = 0, step = 0;
};

Memory::Memory(const Contents& contents) : Tensor(nullptr, contents.dtype, contents.shape) {
  const Type type = element_type(dtype);
  const std::int64_t count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  const std::int64_t bytes = model::bytes_of(type, count);
  bytes_ = bytes;
  data = allocate(bytes_);
  std::memset(data, model::kUnsetByte, bytes_ <= kMaxHeapBytes ? bytes_ : kFilledStartBytes);
  for (std::int64_t i = 0; contents.role == Region::Role::input && i < count; i += model::kChunk) {
    model::encode_progression(type, data + model::bytes_of(type, i),
                              contents.first + contents.step * static_cast<double>(i), contents.step,
                              std::min<std::int64_t>(model::kChunk, count - i));
  }
  live_regions.push_back({contents.name, data, bytes, contents.role});
}

Memory::Memory(std::size_t bytes)
    : Memory(
          Contents{"the workspace", Region::Role::workspace, QF_UINT8, {static_cast<std::int64_t>(bytes)}}) {}

Memory Memory::output(int dtype, const std::vector<std::int64_t>& shape) {
  return Memory(Contents{"an extra output", Region::Role::output, dtype, shape});
}

Memory Memory::input(int dtype, const std::vector<std::int64_t>& shape, double first, double step) {
  return Memory(Contents{"an extra input", Region::Role::input, dtype, shape, first, step});
}

Memory::~Memory() {
  std::erase_if(live_regions, [&](const Region& region) { return region.data == data; });
  if (bytes_ <= kMaxHeapBytes) {
    delete[] data;
  } else {
    ::munmap(data, bytes_ + kGapBytes);
  }
}

}  // namespace quantfuzz::ascend
