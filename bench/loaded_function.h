// Finds a peer's functions at run time, for libraries that were not built with the benchmark's toolchain.
#ifndef QUANTFUZZ_BENCH_LOADED_FUNCTION_H
#define QUANTFUZZ_BENCH_LOADED_FUNCTION_H

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace quantfuzz::bench {

// Null if the library or the function is missing. The library stays loaded.
inline void* find_function(const char* library, const std::string& name) {
  void* const handle = dlopen(library, RTLD_NOW);
  return handle == nullptr ? nullptr : dlsym(handle, name.c_str());
}

template <class Signature>
Signature* loaded_function(const char* library, const std::string& name) {
  void* const function = find_function(library, name);
  if (function == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Signature*>(function);
}

}  // namespace quantfuzz::bench

#endif  // QUANTFUZZ_BENCH_LOADED_FUNCTION_H
