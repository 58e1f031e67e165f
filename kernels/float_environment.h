// Shields the arithmetic from the caller's rounding mode, flushing and unmasked exceptions.
#ifndef QUANTFUZZ_KERNELS_FLOAT_ENVIRONMENT_H
#define QUANTFUZZ_KERNELS_FLOAT_ENVIRONMENT_H

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#include <cfenv>
#endif

namespace quantfuzz::internal {

// Sets the default IEEE floating-point environment on this thread until the object is destroyed. Writing the
// control register is slow, so the write is skipped if the register already holds the defaults.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

#if defined(__x86_64__) || defined(__aarch64__)
  DefaultFloatEnvironment() {
    if (differs()) write(kDefault);
  }
  ~DefaultFloatEnvironment() {
    if (differs()) write(saved_);
  }

 private:
#ifdef __x86_64__
  static constexpr std::uint64_t kDefault = 0x1F80;
  static constexpr std::uint64_t kStickyFlags = 0x3F;
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t value) { _mm_setcsr(static_cast<unsigned>(value)); }
#else
  static constexpr std::uint64_t kDefault = 0;
  static constexpr std::uint64_t kStickyFlags = 0;
  static std::uint64_t read() {
    std::uint64_t value = 0;
    asm volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  static void write(std::uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
#endif
  [[nodiscard]] bool differs() const { return (saved_ & ~kStickyFlags) != kDefault; }

  std::uint64_t saved_ = read();
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
#endif
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_FLOAT_ENVIRONMENT_H
