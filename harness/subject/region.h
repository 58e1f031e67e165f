#pragma once

#include <cstddef>
#include <cstdint>

namespace quantfuzz::harness {

// The memory for one tensor, shared with forked workers. It is mapped twice, so that a call needs no
// mprotect: writable for the harness, and for the kernel between guard pages and read-only if an input.
class Region {
 public:
  static constexpr std::int64_t kGuardBytes = std::int64_t{16} << 20;

  explicit Region(bool kernel_may_write);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  // Grows to hold `bytes`, which may move both views. Throws InputError if the machine has too little memory.
  void reserve(std::int64_t bytes);
  // A worker calls it after a reserve() in the parent process.
  void follow(std::int64_t capacity) { map(capacity, /*in_worker=*/true); }

  [[nodiscard]] std::int64_t capacity() const { return capacity_; }
  [[nodiscard]] std::byte* harness_view() const { return harness_view_; }
  [[nodiscard]] std::byte* kernel_view() const { return kernel_view_; }

 private:
  void map(std::int64_t capacity, bool in_worker);
  void unmap();

  int fd_;
  bool kernel_may_write_;
  std::int64_t capacity_ = 0;
  std::byte* harness_view_ = nullptr;
  std::byte* kernel_view_ = nullptr;
};

}  // namespace quantfuzz::harness
