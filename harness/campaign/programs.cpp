#include "harness/campaign/programs.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "harness/base/file_io.h"
#include "harness/base/interrupt.h"
#include "harness/base/limits.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSanitizedProgram = "quantfuzz-sanitized";

bool is_runnable(const fs::path& path) { return ::access(path.c_str(), X_OK) == 0; }

fs::path sibling(const std::string& name) {
  fs::path path = own_folder() / name;
  if (!is_runnable(path)) {
    throw InputError("this needs {}, which `./run build fuzzers` makes (it needs clang): {}", path.string(),
                     std::strerror(errno));
  }
  return path;
}

bool has_address_sanitizer() { return ::dlsym(RTLD_DEFAULT, "__asan_init") != nullptr; }

[[noreturn]] void rerun_as(const fs::path& program) {
  std::string words = read_file("/proc/self/cmdline");
  std::vector<char*> arguments;
  for (std::size_t at = 0; at < words.size(); at += std::strlen(&words[at]) + 1)
    arguments.push_back(&words[at]);
  arguments.push_back(nullptr);
  throw_if_interrupted();
  std::fflush(nullptr);
  ::execv(program.c_str(), arguments.data());
  throw InputError("cannot run {}: {}", program.string(), std::strerror(errno));
}

void prepend_to_variable(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  ::setenv(variable, (old != nullptr ? item + ':' + old : item).c_str(), 1);
}

}  // namespace

fs::path own_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path fuzz_program() { return sibling("quantfuzz-fuzz"); }

bool has_sanitized_program() { return is_runnable(own_folder() / kSanitizedProgram); }

void rerun_preloading(const std::string& runtime) {
  const char* preloaded = std::getenv("LD_PRELOAD");
  const bool has_tried =
      preloaded != nullptr && std::string_view(preloaded).find("libasan.so") != std::string_view::npos;
  if (has_tried && has_address_sanitizer()) return;
  if (has_tried) throw InputError("the plug-in needs {}, which the dynamic linker does not find", runtime);
  if (has_address_sanitizer())
    throw InputError(
        "the plug-in was built with gcc's AddressSanitizer, which cannot join clang's in this program. Build "
        "it with clang to fuzz it");
  prepend_to_variable("LD_PRELOAD", runtime);
  prepend_to_variable("ASAN_OPTIONS", "detect_leaks=0");
  rerun_as(fs::read_symlink("/proc/self/exe"));
}

void rerun_sanitized() {
  if (has_address_sanitizer()) return;
  const fs::path program = sibling(kSanitizedProgram);
  if (address_space_is_limited())
    throw InputError("AddressSanitizer reserves terabytes of addresses, and cannot start{}", limits_remark());
  rerun_as(program);
}

}  // namespace quantfuzz::harness
