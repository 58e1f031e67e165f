#include "harness/base/code_address.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <span>
#include <sstream>

#include "harness/base/file_io.h"
#include "harness/base/subprocess.h"

namespace quantfuzz::harness {
namespace {

std::uintptr_t faulting_address([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

bool is_runtime_library(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return std::ranges::any_of(std::array{"libc.so", "libm.so", "libstdc++.so", "libgcc_s.so", "libasan.so",
                                        "libubsan.so", "ld-linux", "linux-vdso"},
                             [&](const char* name) { return path.starts_with(name); });
}

// Two lines for each function that is inlined at the address, the innermost first: its name, and FILE:LINE.
std::string addr2line(const char* library, std::uintptr_t offset) {
  const int output = ::memfd_create("addr2line", MFD_CLOEXEC);
  const std::string address = fmt::format("{:#x}", offset);
  Subprocess(
      [&] { return ::execlp("addr2line", "addr2line", "-fiC", "-e", library, address.c_str(), nullptr); },
      output)
      .wait();
  std::string text = read_file(fmt::format("/proc/self/fd/{}", output));
  ::close(output);
  return text;
}

}  // namespace

std::optional<CodeAddress> CodeAddress::of_kernel_frame(const void* signal_context) {
  const std::uintptr_t fault =
      signal_context != nullptr ? faulting_address(*static_cast<const ucontext_t*>(signal_context)) : 0;
  std::array<void*, 32> frames;
  Dl_info own;
  ::dladdr(reinterpret_cast<void*>(&is_runtime_library), &own);
  for (void* frame : std::span(frames).first(::backtrace(frames.data(), frames.size()))) {
    Dl_info found;
    if (::dladdr(frame, &found) == 0 || found.dli_fbase == own.dli_fbase ||
        is_runtime_library(found.dli_fname))
      continue;
    const auto at = reinterpret_cast<std::uintptr_t>(frame);
    // Any frame but the one that faulted holds a return address, which lies just past its call.
    CodeAddress address{.offset =
                            at - reinterpret_cast<std::uintptr_t>(found.dli_fbase) - (at == fault ? 0 : 1)};
    std::snprintf(address.library.data(), address.library.size(), "%s", found.dli_fname);
    if (found.dli_sname != nullptr)
      std::snprintf(address.symbol.data(), address.symbol.size(), "%s", found.dli_sname);
    return address;
  }
  return std::nullopt;
}

std::string CodeAddress::source_place() const {
  const auto file_name = [](const std::string& path) {
    return std::filesystem::path(path).filename().string();
  };
  std::string function = symbol.data();
  std::string place = fmt::format("{}+{:#x}", file_name(library.data()), offset);
  std::istringstream lines(addr2line(library.data(), offset));
  for (std::string name, line; std::getline(lines, name);) {
    if (name.starts_with("addr2line: ")) continue;
    std::getline(lines, line);
    line = line.substr(0, line.find(" (discriminator"));
    // Without a line, the name is only that of the nearest symbol before the address.
    const bool has_line = !line.starts_with("??") && !line.ends_with(":?") && !line.empty();
    if (name != "??" && (has_line || function.empty())) function = name;
    if (has_line) place = file_name(line);
    // An intrinsic is inlined from the compiler's own headers.
    if (line.find("/lib/gcc/") == std::string::npos && line.find("/lib/clang/") == std::string::npos) break;
  }
  return function.empty() ? place : fmt::format("{} ({})", function, place);
}

}  // namespace quantfuzz::harness
