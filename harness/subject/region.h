#pragma once

#include <cstddef>
#include <cstdint>

namespace quantfuzz::harness {

// The memory for one tensor, shared with forked workers and mapped twice: for the harness, which may always
// write, and for the kernel, between guard pages and read-only if it is an input. So a call costs no
// mprotect.
class Region {
 public:
  static constexpr std::int64_t kGuardBytes = std::int64_t{16} << 20;

  explicit Region(bool kernel_may_write);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  // Grows to hold `bytes`, losing the addresses. Throws InputError if the machine has too little memory.
  void reserve(std::int64_t bytes);
  // In a worker: catches up with the harness's reserve().
  void map(std::int64_t capacity);

  [[nodiscard]] std::int64_t capacity() const { return capacity_; }
  [[nodiscard]] std::byte* harness_view() const { return harness_view_; }
  [[nodiscard]] std::byte* kernel_view() const { return kernel_view_; }

 private:
  void unmap();

  int fd_;
  bool kernel_may_write_;
  std::int64_t capacity_ = 0;
  std::byte* harness_view_ = nullptr;
  std::byte* kernel_view_ = nullptr;
};

}  // namespace quantfuzz::harness
