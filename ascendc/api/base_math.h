// The Ops::Base helpers that the vendor's operators share, on the device and on the host.
#pragma once

#include <cstdint>

namespace Ops::Base {

template <class T>
constexpr T CeilDiv(T a, T b) {
  return b == 0 ? a : a / b + (a % b != 0 && (a > 0) == (b > 0));
}
template <class T>
constexpr T FloorDiv(T a, T b) {
  return b == 0 ? a : a / b;
}
template <class T>
constexpr T CeilAlign(T a, T b) {
  return CeilDiv(a, b) * b;
}
template <class T>
constexpr T FloorAlign(T a, T b) {
  return b == 0 ? 0 : a / b * b;
}

// On the host these take the tiling context.
constexpr uint32_t GetUbBlockSize(const void* = nullptr) { return 32; }
constexpr uint32_t GetVRegSize(const void* = nullptr) { return 256; }

}  // namespace Ops::Base
