// AddressSanitizer's interface. Each pointer is null in a program that is not linked with AddressSanitizer.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
__attribute__((weak)) void __asan_poison_memory_region(const volatile void* address, std::size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
__attribute__((weak)) int __asan_report_present();
__attribute__((weak)) const char* __asan_get_report_description();
__attribute__((weak)) void* __asan_get_report_address();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace quantfuzz::harness::asan {

// The pointers are volatile so that the compiler cannot turn a call through one into a direct call.
// ClusterFuzzLite disassembles a UBSan build, and rejects it if it has a direct call to `__asan_*`.
inline auto* const volatile poison = &__asan_poison_memory_region;
inline auto* const volatile unpoison = &__asan_unpoison_memory_region;
inline auto* const volatile report_present = &__asan_report_present;
inline auto* const volatile report_description = &__asan_get_report_description;
inline auto* const volatile report_address = &__asan_get_report_address;

}  // namespace quantfuzz::harness::asan
