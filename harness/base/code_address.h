// A place in a shared library's code, as plain data that another process can look up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace quantfuzz::harness {

struct CodeAddress {
  std::array<char, 1024> library;
  std::array<char, 128> symbol;  // The exported symbol that holds it, if there is one.
  std::uintptr_t offset;

  // The innermost frame of this thread that is neither in this program nor in a runtime library. For the
  // handler of a fatal signal, whose context is `signal_context`, or null.
  static std::optional<CodeAddress> of_kernel_frame(const void* signal_context);

  // "quantize_avx2 (kernel.c:41)", as far as the library has symbols and lines and addr2line is installed.
  [[nodiscard]] std::string source_place() const;
};

}  // namespace quantfuzz::harness
