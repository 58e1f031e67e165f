#include "harness/campaign/programs.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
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

}  // namespace

fs::path own_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path fuzz_program() { return sibling("quantfuzz-fuzz"); }

bool has_sanitized_program() { return is_runnable(own_folder() / kSanitizedProgram); }

void rerun_sanitized() {
  if (::dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) return;
  const fs::path program = sibling(kSanitizedProgram);
  if (address_space_is_limited())
    throw InputError("AddressSanitizer reserves terabytes of addresses, and cannot start{}", limits_remark());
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

}  // namespace quantfuzz::harness
