#include "harness/subject/plugin.h"

#include <dlfcn.h>

#include <cfenv>
#include <cstring>
#include <map>
#include <memory>

#include "harness/base/mapped_bytes.h"
#include "harness/subject/child.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kMaxKernels = 4096;
constexpr std::size_t kMaxStructBytes = 4096;

// dlopen never looks in the current folder, where a user expects a bare name to be found first.
fs::path resolve(const fs::path& library) {
  std::error_code error;
  const fs::file_status status = fs::status(library, error);
  if (fs::is_regular_file(status)) return fs::absolute(library);
  if (fs::exists(status)) throw InputError("is not a file");
  if (library.has_parent_path()) throw InputError(error.message());
  return library;
}

EntryPoints open_library(const fs::path& library) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    std::string_view cause = ::dlerror();
    if (const std::string prefix = library.string() + ": "; cause.starts_with(prefix))
      cause.remove_prefix(prefix.size());
    throw InputError("cannot be loaded as a shared library: {}", cause);
  }
  const EntryPoints entries = {
      reinterpret_cast<decltype(&quantfuzz_plugin)>(::dlsym(handle, "quantfuzz_plugin")),
      reinterpret_cast<decltype(&quantfuzz_plugin2)>(::dlsym(handle, "quantfuzz_plugin2"))};
  if (entries.abi1 == nullptr && entries.abi2 == nullptr)
    throw InputError(
        "does not export quantfuzz_plugin2 or quantfuzz_plugin; define one with QF2_PLUGIN from "
        "<quantfuzz/plugin2.h>");
  return entries;
}

template <class Plugin>
void require_kernels(const Plugin& plugin) {
  if (plugin.kernel_count > 0 && plugin.kernels == nullptr) throw InputError("declares no kernels");
  if (plugin.kernel_count > kMaxKernels)
    throw InputError("declares {} kernels; the limit is {}", plugin.kernel_count, kMaxKernels);
}

std::vector<Declaration> kernels_of(const qf_plugin* plugin) {
  if (plugin == nullptr) throw InputError("quantfuzz_plugin returned NULL");
  if (plugin->abi_version == 0) throw InputError("abi_version is 0; set it to QF_ABI_VERSION");
  if (plugin->abi_version > QF_ABI_VERSION) {
    throw InputError(
        "was built for ABI version {}; through quantfuzz_plugin this release loads up to version {}",
        plugin->abi_version, QF_ABI_VERSION);
  }
  require_kernels(*plugin);
  return {plugin->kernels, plugin->kernels + plugin->kernel_count};
}

// Reads a struct whose size may be another release's. Fields that it lacks are zero, which is their default.
// Fields that this release lacks must be zero too, or the plug-in would run without something it asked for.
template <class Struct>
Struct read_sized(const void* address, std::size_t size, std::string_view what) {
  if (size < 2 * sizeof(void*) || size > kMaxStructBytes || size % alignof(Struct) != 0)
    throw InputError("gives {} bytes as the size of {}; declare it with QF2_PLUGIN", size, what);
  const std::string_view bytes(static_cast<const char*>(address), size);
  if (bytes.find_first_not_of('\0', sizeof(Struct)) != std::string_view::npos)
    throw InputError("was built for a later release, and sets a field of {} that this one lacks", what);
  Struct known{};
  bytes.copy(reinterpret_cast<char*>(&known), sizeof known);
  return known;
}

std::vector<Declaration> kernels_of(const qf2_plugin* given) {
  std::vector<Declaration> kernels;
  if (given == nullptr) throw InputError("quantfuzz_plugin2 returned NULL");
  const auto plugin = read_sized<qf2_plugin>(given, given->size, "qf2_plugin");
  require_kernels(plugin);
  kernels.reserve(kernels.size() + plugin.kernel_count);
  for (std::size_t i = 0; i < plugin.kernel_count; ++i)
    kernels.emplace_back(
        read_sized<qf2_kernel>(reinterpret_cast<const char*>(plugin.kernels) + i * plugin.kernel_size,
                               plugin.kernel_size, "qf2_kernel"));
  return kernels;
}

// A library may export both entry points, and then has the kernels of both.
std::vector<Declaration> kernels_of(const EntryPoints& entries) {
  std::vector<Declaration> kernels;
  if (entries.abi1 != nullptr) kernels = kernels_of(entries.abi1());
  if (entries.abi2 != nullptr) std::ranges::copy(kernels_of(entries.abi2()), std::back_inserter(kernels));
  if (kernels.empty()) throw InputError("declares no kernels");
  return kernels;
}

std::vector<Subject> named_subjects(std::vector<Declaration> kernels, const std::string& default_name) {
  std::vector<Subject> subjects;
  for (Declaration& kernel : kernels) {
    if (kernel.name == nullptr) kernel.name = default_name.c_str();
    subjects.push_back(subject_from_kernel(kernel));
  }
  std::map<std::pair<std::size_t, std::string>, int> uses;
  for (Subject& subject : subjects) {
    const auto number_of = [](const Subject& each) { return each.op->number; };
    if (std::ranges::count(subjects, subject.op->number, number_of) == 1) continue;
    subject.owner = subject.variants.front().name;
    if (const int nth = ++uses[{subject.op->number, subject.owner}]; nth > 1)
      subject.owner += fmt::format("-{}", nth);
  }
  return subjects;
}

// The child sends each declaration as the struct's bytes, followed by the strings that it points to.
constexpr std::array kTextFields = {&qf2_kernel::op, &qf2_kernel::name, &qf2_kernel::supports,
                                    &qf2_kernel::recipe, &qf2_kernel::cpu_features};

std::string pack(const std::vector<Declaration>& kernels) {
  std::string packed;
  for (const Declaration& kernel : kernels) {
    packed.append(reinterpret_cast<const char*>(&kernel), sizeof kernel);
    for (const auto field : kTextFields) {
      if (kernel.*field != nullptr) packed.append(kernel.*field).push_back('\0');
    }
  }
  return packed;
}

// The strings point into `packed`. `run` is an address in the child, good only for comparing with null.
std::vector<Declaration> unpack(const std::string& packed) {
  std::vector<Declaration> kernels;
  for (const char* at = packed.data(); at < packed.data() + packed.size();) {
    Declaration& kernel = kernels.emplace_back();
    std::memcpy(&kernel, at, sizeof kernel);
    at += sizeof kernel;
    for (const auto field : kTextFields) {
      if (kernel.*field == nullptr) continue;
      kernel.*field = at;
      at += std::strlen(at) + 1;
    }
  }
  return kernels;
}

// One kernel of a library, loaded by the first process that needs it.
class LazyKernel {
 public:
  LazyKernel(fs::path library, std::size_t index, std::string op)
      : library_(std::move(library)), index_(index), op_(std::move(op)) {}

  void load() {
    if (run_ != nullptr) return;
    run_ = with_context("plug-in " + library_.string(), [&] {
      const std::vector<Declaration> kernels = kernels_of(open_library(library_));
      if (index_ >= kernels.size() || kernels[index_].op == nullptr || kernels[index_].op != op_)
        throw InputError("its kernels changed during the run");
      return kernels[index_].function();
    });
  }

  int run(const qf2_call& call) {
    load();
    return run_(call);
  }

 private:
  fs::path library_;
  std::size_t index_;
  std::string op_;
  KernelFunction run_;
};

femode_t float_mode() {
  std::feclearexcept(FE_ALL_EXCEPT);
  femode_t mode{};
  ::fegetmode(&mode);
  return mode;
}

}  // namespace

std::string text_in_library(const fs::path& library, std::string_view start) {
  if (std::error_code ignored; !fs::is_regular_file(library, ignored)) return "";
  const SharedBytes bytes = map_file(library);
  const std::string_view rest = bytes.view.substr(std::min(bytes.view.find(start), bytes.view.size()));
  return std::string(rest.substr(0, rest.find('\0')));
}

std::vector<Subject> subjects_from_plugin(const EntryPoints& plugin, const std::string& name) {
  return named_subjects(kernels_of(plugin), name);
}

std::vector<Subject> load_plugin(const fs::path& library, std::chrono::duration<double> timeout) {
  return with_context("plug-in " + library.string(), [&] {
    const fs::path path = resolve(library);
    const std::string packed =
        run_in_child("while loading", timeout, [&] { return pack(kernels_of(open_library(path))); });
    const std::vector<Declaration> kernels = unpack(packed);
    std::vector<Subject> subjects = named_subjects(kernels, library.filename().string());
    const bool has_coverage =
        !text_in_library(path, ".gcda").empty() || !text_in_library(path, "__llvm_prf").empty();
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      subjects[i].writes_at_exit = has_coverage;
      const auto late = std::make_shared<LazyKernel>(path, i, kernels[i].op);
      subjects[i].prepare = [late] { late->load(); };
      subjects[i].variants.front().run = [late](const qf2_call& call) { return late->run(call); };
    }
    return subjects;
  });
}

std::vector<Subject> load_plugin_in_process(const fs::path& library) {
  return with_context("plug-in " + library.string(), [&] {
    const femode_t ours = float_mode();
    const EntryPoints plugin = open_library(resolve(library));
    const std::vector<Declaration> kernels = kernels_of(plugin);
    const femode_t theirs = float_mode();
    ::fesetmode(&ours);
    std::vector<Subject> subjects = named_subjects(kernels, library.filename().string());
    if (std::memcmp(&ours, &theirs, sizeof ours) == 0) return subjects;
    // Loading a -ffast-math library turns on flush-to-zero. Keep that mode for its kernels, not the oracle.
    for (Subject& subject : subjects) {
      auto& run = subject.variants.front().run;
      run = [ours, theirs, inner = run](const qf2_call& call) {
        ::fesetmode(&theirs);
        const int status = inner(call);
        ::fesetmode(&ours);
        return status;
      };
    }
    return subjects;
  });
}

}  // namespace quantfuzz::harness
