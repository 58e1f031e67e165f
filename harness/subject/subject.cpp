#include "harness/subject/subject.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bit>

#include "harness/base/file_io.h"
#include "harness/case/named_formats.h"
#include "harness/case/spelling.h"
#include "harness/files/recipe_file.h"
#include "harness/subject/registers.h"

namespace quantfuzz::harness {

namespace {

std::vector<std::string> lacked_by_this_cpu(const char* features) {
  // Compilers write sse4.2 and avx512vnni where Linux writes sse4_2 and avx512_vnni.
  const auto bare = [](std::string_view words) {
    return fmt::format(" {} ", joined(split(lower_case(words), "._-"), ""));
  };
  // /proc/cpuinfo lists CPU features under "flags" on x86, and under "Features" on Arm.
  const std::string present = bare(cpu_info("flags") + " " + cpu_info("Features"));
  std::vector<std::string> lacked;
  for (const std::string_view feature : split(features, " ,")) {
    if (present.find(bare(feature)) == std::string::npos) lacked.emplace_back(feature);
  }
  return lacked;
}

}  // namespace

Subject Subject::narrowed(std::string_view filter) const {
  Subject subject = *this;
  subject.supports = supports.narrowed(Filter(filter));
  return subject;
}

Declaration::Declaration(const qf_kernel& kernel)
    : qf2_kernel{.op = kernel.op,
                 .name = kernel.name,
                 .supports = kernel.supports,
                 .recipe = kernel.recipe,
                 .validation = kernel.validation,
                 .overread_bytes = kernel.overread_bytes,
                 .alignment = kernel.alignment},
      run1(kernel.run) {}

KernelFunction through_abi1(std::function<int(const qf_call*)> run) {
  return [run = std::move(run)](const qf2_call& call) {
    std::array<qf_tensor, 6> tensors;
    qf_tensor* next = tensors.data();
    const auto old = [&](const qf2_tensor* tensor) -> const qf_tensor* {
      if (tensor == nullptr) return nullptr;
      *next = {tensor->data, tensor->shape, tensor->count, tensor->rank, tensor->dtype};
      return next++;
    };
    const auto mode = [&](const char* attribute) {
      return static_cast<std::int32_t>(qf2_attribute(&call, attribute, 0));
    };
    const qf_call fixed = {.op = call.op,
                           .x = old(qf2_input(&call, "x")),
                           .scale = old(qf2_input(&call, "scale")),
                           .offset = old(qf2_input(&call, "offset")),
                           .group_index = old(qf2_input(&call, "group_index")),
                           .y = old(qf2_output(&call, "y")),
                           .y_scale = old(qf2_output(&call, "scale")),
                           .axis = qf2_attribute(&call, "axis", -1),
                           .group_size = qf2_attribute(&call, "group_size", 0),
                           .scale_op = mode("scale_op"),
                           .round_mode = mode("round_mode"),
                           .sqrt_mode = mode("sqrt_mode"),
                           .saturate = mode("saturate"),
                           .device_asserts = mode("device_asserts"),
                           .cores = static_cast<std::int32_t>(call.cores),
                           .tile_columns = call.tile_columns,
                           // qf2_private_details() finds the details from these two.
                           .trap_position = &call.details->trap_position,
                           .message = call.details->message};
    return run(&fixed);
  };
}

KernelFunction Declaration::function() const {
  if (op == nullptr || (run == nullptr && run1 == nullptr)) throw InputError("op and run are required");
  const KernelFunction watched =
      run1 != nullptr ? through_abi1([inner = run1](const qf_call* call) { return watch(inner)(call); })
                      : [inner = run](const qf2_call& call) { return watch(inner)(&call); };
  return [watched](const qf2_call& call) {
    const int status = watched(call);
    const std::string clobbered = take_clobbered_registers();
    if (clobbered.empty()) return status;
    std::snprintf(call.details->message, QF_MESSAGE_SIZE, "did not restore the callee-saved register %s",
                  clobbered.c_str());
    return kStatusClobbered;
  };
}

Subject paired(const Subject& reference, const Subject& subject, Against against) {
  Subject both = subject;
  both.against = against;
  both.variants.insert(both.variants.begin(), reference.variants.front());
  both.op = reference.op->version < subject.op->version ? reference.op : subject.op;
  both.supports = subject.supports.narrowed(reference.supports);
  if (reference.supports.strides() != subject.supports.strides()) both.supports.forbid_strides();
  both.validation = std::min(reference.validation, subject.validation);
  both.overread_bytes = std::max(reference.overread_bytes, subject.overread_bytes);
  both.alignment = std::max(reference.alignment, subject.alignment);
  if (reference.prepare) {
    both.prepare = [first = reference.prepare, second = subject.prepare] {
      first();
      second();
    };
  }
  return both;
}

Subject silenced(Subject subject) {
  subject.prepare = [inner = subject.prepare] {
    const int null = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    ::dup2(null, STDOUT_FILENO);
    ::dup2(null, STDERR_FILENO);
    if (inner) inner();
  };
  return subject;
}

Subject describe_subject(std::string_view op, std::string_view supports,
                         const std::optional<Recipe>& recipe) {
  if (const NamedFormat* format = find_named_format(op))
    return describe_subject(format->op, filter_with(*format, supports),
                            recipe ? recipe : find_preset(format->recipe));
  Subject subject{.supports = Filter(supports), .recipe = recipe.value_or(Recipe{})};
  subject.op = &contract_for(parse_operator(op), subject.supports, subject.recipe);
  return subject;
}

Subject subject_from_kernel(const Declaration& kernel) {
  constexpr std::uint32_t kMaxBytes = 4096;
  const std::string kernel_name = kernel.name != nullptr ? kernel.name : "plug-in";
  return with_context("kernel '" + kernel_name + "'", [&]() -> Subject {
    const KernelFunction run = kernel.function();
    if (kernel.validation < QF_VALIDATES_NONE || kernel.validation > QF_VALIDATES_REASONS)
      throw InputError("validation is {}, which is no qf_validation", kernel.validation);
    if (kernel.alignment > kMaxBytes || std::popcount(kernel.alignment) > 1)
      throw InputError("alignment must be a power of two, at most {}", kMaxBytes);
    if (kernel.overread_bytes > kMaxBytes) throw InputError("overread_bytes must be at most {}", kMaxBytes);
    const Subject asked =
        describe_subject(kernel.op, kernel.supports != nullptr ? kernel.supports : "",
                         kernel.recipe != nullptr ? std::optional(load_recipe(kernel.recipe)) : std::nullopt);
    // ABI 1 has room only for version 1, whose cases any recipe can judge.
    const Operator& op = kernel.run1 != nullptr ? operators()[asked.op->number] : *asked.op;
    if (kernel.run1 != nullptr &&
        (std::max(op.version, asked.supports.version()) > 1 || asked.supports.strides() != Strides::none))
      throw InputError(
          "names something that ABI 1 lacks; declare it with QF2_PLUGIN from <quantfuzz/plugin2.h>");

    return {.op = &op,
            .variants = {{kernel_name, run}},
            .supports = asked.supports,
            .recipe = asked.recipe,
            .validation = static_cast<Validation>(kernel.validation),
            .overread_bytes = kernel.overread_bytes,
            .alignment = kernel.alignment,
            .missing_cpu_features = kernel.cpu_features != nullptr ? lacked_by_this_cpu(kernel.cpu_features)
                                                                   : std::vector<std::string>{}};
  });
}

}  // namespace quantfuzz::harness
