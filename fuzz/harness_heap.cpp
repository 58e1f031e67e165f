// Replaces `new` and `delete`. The harness's small blocks come from free lists. All other requests go to the
// nothrow operators, which AddressSanitizer still provides.
#include "fuzz/harness_heap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

namespace {

// Each chunk holds blocks of one size, a power of two. The harness has one thread, so there is no lock.
constexpr std::size_t kChunkBytes = 1 << 16;
constexpr std::size_t kChunkCount = 128;
constexpr std::size_t kSmallestBlock = alignof(std::max_align_t);

struct FreeBlock {
  FreeBlock* next;
};

alignas(64) std::byte arena[kChunkCount * kChunkBytes];
std::array<std::uint8_t, kChunkCount> chunk_order;  // log2 of each chunk's block size.
std::size_t chunks_used = 0;
std::array<FreeBlock*, std::bit_width(kChunkBytes)> free_lists;

void give_back(void* block, std::size_t order) {
  free_lists[order] = new (block) FreeBlock{free_lists[order]};
}

void* take(std::size_t size) {
  const std::size_t order = std::bit_width(std::max(size, kSmallestBlock) - 1);
  if (free_lists[order] == nullptr) {
    if (chunks_used == kChunkCount) return nullptr;
    for (std::size_t at = 0; at < kChunkBytes; at += std::size_t{1} << order)
      give_back(&arena[chunks_used * kChunkBytes + at], order);
    chunk_order[chunks_used++] = order;
  }
  return std::exchange(free_lists[order], free_lists[order]->next);
}

}  // namespace

void* operator new(std::size_t size) {
  void* block = quantfuzz::fuzz::harness_is_running && size <= kChunkBytes ? take(size) : nullptr;
  if (block == nullptr) block = operator new(size, std::nothrow);
  return block != nullptr ? block : throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(arena);
  if (at >= sizeof arena) return operator delete(block, std::nothrow);
  give_back(block, chunk_order[at / kChunkBytes]);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
