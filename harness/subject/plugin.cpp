#include "harness/subject/plugin.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cfenv>
#include <cstring>
#include <memory>
#include <span>

#include "harness/subject/child.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kMaxKernels = 4096;

// dlopen never looks in the current folder, where a user expects a bare name to be found first.
fs::path resolve(const fs::path& library) {
  std::error_code error;
  const fs::file_status status = fs::status(library, error);
  if (fs::is_regular_file(status)) return fs::absolute(library);
  if (fs::exists(status)) throw InputError("is not a file");
  if (library.has_parent_path()) throw InputError(error.message());
  return library;
}

const qf_plugin* open_library(const fs::path& library) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    std::string_view cause = ::dlerror();
    if (const std::string prefix = library.string() + ": "; cause.starts_with(prefix))
      cause.remove_prefix(prefix.size());
    throw InputError(fmt::format("cannot be loaded as a shared library: {}", cause));
  }
  const auto entry = reinterpret_cast<decltype(&quantfuzz_plugin)>(::dlsym(handle, "quantfuzz_plugin"));
  if (entry == nullptr)
    throw InputError("does not export quantfuzz_plugin; define it with QF_PLUGIN from <quantfuzz/plugin.h>");
  return entry();
}

std::span<const qf_kernel> kernels_of(const qf_plugin* plugin) {
  if (plugin == nullptr) throw InputError("quantfuzz_plugin returned NULL");
  if (plugin->abi_version == 0) throw InputError("abi_version is 0; set it to QF_ABI_VERSION");
  if (plugin->abi_version > QF_ABI_VERSION) {
    throw InputError(fmt::format("was built for ABI version {}; this release loads up to version {}",
                                 plugin->abi_version, QF_ABI_VERSION));
  }
  if (plugin->kernel_count == 0 || plugin->kernels == nullptr) throw InputError("declares no kernels");
  if (plugin->kernel_count > kMaxKernels)
    throw InputError(fmt::format("declares {} kernels; the limit is {}", plugin->kernel_count, kMaxKernels));
  return {plugin->kernels, plugin->kernel_count};
}

Subject named_subject(qf_kernel kernel, const std::string& default_name) {
  if (kernel.name == nullptr) kernel.name = default_name.c_str();
  return subject_from_kernel(kernel);
}

// Declarations cross from the child as each struct's bytes, followed by the strings that it points to.
constexpr std::array kTextFields = {&qf_kernel::op, &qf_kernel::name, &qf_kernel::supports,
                                    &qf_kernel::recipe};

std::string pack(std::span<const qf_kernel> kernels) {
  std::string packed;
  for (const qf_kernel& kernel : kernels) {
    packed.append(reinterpret_cast<const char*>(&kernel), sizeof kernel);
    for (const auto field : kTextFields) {
      if (kernel.*field != nullptr) packed.append(kernel.*field).push_back('\0');
    }
  }
  return packed;
}

// The strings point into `packed`. `run` is an address in the child, good only for comparing with null.
std::vector<qf_kernel> unpack(const std::string& packed) {
  std::vector<qf_kernel> kernels;
  for (const char* at = packed.data(); at < packed.data() + packed.size();) {
    qf_kernel& kernel = kernels.emplace_back();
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

template <class Load>
auto naming_library(const fs::path& library, const Load& load) {
  try {
    return load();
  } catch (const InputError& error) {
    throw InputError(fmt::format("plug-in {}: {}", library.string(), error.what()));
  }
}

// One kernel of a library, loaded by the first process that needs it.
class LateKernel {
 public:
  LateKernel(fs::path library, std::size_t index, std::string op)
      : library_(std::move(library)), index_(index), op_(std::move(op)) {}

  void load() {
    if (run_ != nullptr) return;
    run_ = naming_library(library_, [&] {
      const std::span<const qf_kernel> kernels = kernels_of(open_library(library_));
      const qf_kernel kernel = index_ < kernels.size() ? kernels[index_] : qf_kernel{};
      if (kernel.run == nullptr || kernel.op == nullptr || kernel.op != op_)
        throw InputError("its kernels changed during the run");
      return kernel.run;
    });
  }

  int run(const qf_call& call) {
    load();
    return run_(&call);
  }

 private:
  fs::path library_;
  std::size_t index_;
  std::string op_;
  int (*run_)(const qf_call*) = nullptr;
};

femode_t float_mode() {
  std::feclearexcept(FE_ALL_EXCEPT);
  femode_t mode{};
  ::fegetmode(&mode);
  return mode;
}

}  // namespace

std::vector<Subject> subjects_from_plugin(const qf_plugin* plugin, const std::string& name) {
  std::vector<Subject> subjects;
  for (const qf_kernel& kernel : kernels_of(plugin)) subjects.push_back(named_subject(kernel, name));
  return subjects;
}

std::vector<Subject> load_plugin(const fs::path& library, std::chrono::duration<double> timeout) {
  return naming_library(library, [&] {
    const fs::path path = resolve(library);
    const std::string packed =
        run_in_child("while loading", timeout, [&] { return pack(kernels_of(open_library(path))); });
    std::vector<Subject> subjects;
    for (const qf_kernel& kernel : unpack(packed)) {
      Subject subject = named_subject(kernel, library.filename().string());
      const auto late = std::make_shared<LateKernel>(path, subjects.size(), kernel.op);
      subject.prepare = [late] { late->load(); };
      subject.variants.front().run = [late](const qf_call& call) { return late->run(call); };
      subjects.push_back(std::move(subject));
    }
    return subjects;
  });
}

std::vector<Subject> load_plugin_in_process(const fs::path& library) {
  return naming_library(library, [&] {
    const femode_t ours = float_mode();
    const qf_plugin* plugin = open_library(resolve(library));
    const femode_t theirs = float_mode();
    ::fesetmode(&ours);
    std::vector<Subject> subjects = subjects_from_plugin(plugin, library.filename().string());
    if (std::memcmp(&ours, &theirs, sizeof ours) == 0) return subjects;
    // A library linked with -ffast-math turns flushing on as it loads. Its kernels get that; the oracle must
    // not.
    for (Subject& subject : subjects) {
      auto& run = subject.variants.front().run;
      run = [ours, theirs, inner = run](const qf_call& call) {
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
