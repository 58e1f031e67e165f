#include "harness/subject/sanitizer.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)());
__attribute__((weak)) int __asan_report_present();
__attribute__((weak)) const char* __asan_get_report_description();
__attribute__((weak)) void* __asan_get_report_address();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace quantfuzz::harness {

void on_sanitizer_death(void (*callback)()) {
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(callback);
}

SanitizerReport sanitizer_report() {
  if (__asan_report_present == nullptr || __asan_report_present() == 0)
    return {"undefined behaviour", nullptr};
  return {__asan_get_report_description(), __asan_get_report_address()};
}

}  // namespace quantfuzz::harness
