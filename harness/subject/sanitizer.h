// What a sanitizer has to say, in a program that is linked with one. In any other these do nothing.
#pragma once

namespace quantfuzz::harness {

// In the detail of every failure that a sanitizer saw.
inline constexpr const char* kSanitizerReport = "reported by a sanitizer";

struct SanitizerReport {
  const char* what;
  const void* address;  // Of a bad access, or null.
};

// The callback runs after a report is printed, and may ask for it.
void on_sanitizer_death(void (*callback)());
SanitizerReport sanitizer_report();

}  // namespace quantfuzz::harness
