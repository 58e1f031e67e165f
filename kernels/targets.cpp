// Detects once which of the compiled targets this CPU can run. Each call selects its own target, so no global
// state changes after the detection.
#include <hwy/targets.h>

#include <array>

#include "kernels/simd/table.h"

namespace quantfuzz {
namespace {

struct Registry {
  static constexpr std::size_t kCapacity = 4;
  std::array<Target, kCapacity> targets;
  std::array<internal::SimdTable, kCapacity> tables;
  std::size_t count = 0;

  Registry() {
    const std::int64_t supported = hwy::SupportedTargets() | HWY_EMU128;
    for (const internal::CompiledTarget& compiled : internal::compiled_targets()) {
      const bool runnable = (supported & compiled.highway_bit) != 0;
      targets.at(count) = {compiled.name, runnable};
      if (runnable) tables[count] = compiled.make_table();
      ++count;
    }
  }
};

const Registry& registry() {
  static const Registry instance;
  return instance;
}

}  // namespace

std::span<const Target> targets() { return {registry().targets.data(), registry().count}; }

const internal::SimdTable* internal::find_table(std::string_view name) {
  const Registry& known = registry();
  for (std::size_t i = 0; i < known.count; ++i) {
    if (known.targets[i].runnable && (name.empty() || name == known.targets[i].name)) return &known.tables[i];
  }
  return nullptr;
}

}  // namespace quantfuzz
