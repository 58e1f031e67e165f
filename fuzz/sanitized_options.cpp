// The defaults of quantfuzz-sanitized. A leak is no kind of finding. The harness is not instrumented, so it
// does not keep a container's annotations.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() {
  return "detect_leaks=0:quarantine_size_mb=8:detect_container_overflow=0";
}
