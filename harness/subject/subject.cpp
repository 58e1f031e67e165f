#include "harness/subject/subject.h"

#include <fmt/format.h>

#include <bit>

#include "harness/case/spelling.h"
#include "harness/files/recipe_file.h"

namespace quantfuzz::harness {

Subject subject_from_kernel(const qf_kernel& kernel) {
  constexpr std::uint32_t kMaxBytes = 4096;
  const std::string kernel_name = kernel.name != nullptr ? kernel.name : "plug-in";
  try {
    if (kernel.op == nullptr || kernel.run == nullptr) throw InputError("op and run are required");
    if (kernel.validation < QF_VALIDATES_NONE || kernel.validation > QF_VALIDATES_REASONS) {
      throw InputError(fmt::format("validation is {}, which is no qf_validation", kernel.validation));
    }
    if (kernel.alignment > kMaxBytes || std::popcount(kernel.alignment) > 1) {
      throw InputError(fmt::format("alignment must be a power of two, at most {}", kMaxBytes));
    }
    if (kernel.overread_bytes > kMaxBytes)
      throw InputError(fmt::format("overread_bytes must be at most {}", kMaxBytes));
    return {.op = &parse_operator(kernel.op),
            .variants = {{kernel_name, [run = kernel.run](const qf_call& call) { return run(&call); }}},
            .supports = Filter(kernel.supports != nullptr ? kernel.supports : ""),
            .recipe = kernel.recipe != nullptr ? load_recipe(kernel.recipe) : Recipe{},
            .validation = static_cast<Validation>(kernel.validation),
            .overread_bytes = kernel.overread_bytes,
            .alignment = kernel.alignment};
  } catch (const InputError& error) {
    throw InputError(fmt::format("kernel '{}': {}", kernel_name, error.what()));
  }
}

}  // namespace quantfuzz::harness
