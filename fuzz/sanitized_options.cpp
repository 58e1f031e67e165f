// AddressSanitizer's defaults in quantfuzz-sanitized. Leaks are not reported as findings. Container checks
// are off, since the uninstrumented harness does not update their annotations.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() {
  return "detect_leaks=0:quarantine_size_mb=8:detect_container_overflow=0";
}
