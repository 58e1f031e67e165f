// Access to a sanitizer's report. In a program that is linked without one, these functions do nothing.
#pragma once

namespace quantfuzz::harness {

// This text appears in the detail of every failure that a sanitizer saw.
inline constexpr const char* kSanitizerReport = "reported by a sanitizer";

struct SanitizerReport {
  const char* what;
  const void* address;  // Of a bad access, or null.
};

// The callback runs after a report is printed, and may call sanitizer_report().
void on_sanitizer_death(void (*callback)());
SanitizerReport sanitizer_report();

}  // namespace quantfuzz::harness
