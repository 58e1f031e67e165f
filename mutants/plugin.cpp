// Mutants and controls as a plug-in: QUANTFUZZ_MUTANT=NAME quantfuzz check --kernel libquantfuzz_mutant.so
#include <cstdio>
#include <cstdlib>

#include "mutants/catalog.h"

namespace {

// The chosen kernel, if it is of that ABI.
template <class Declaration>
const Declaration* chosen_kernel() {
  const char* name = std::getenv("QUANTFUZZ_MUTANT");
  const auto* kernel = quantfuzz::mutants::find_kernel(name != nullptr ? name : "");
  return kernel != nullptr ? std::get_if<Declaration>(&kernel->declaration) : nullptr;
}

}  // namespace

const qf2_plugin* quantfuzz_plugin2(void) {
  const auto* kernel = chosen_kernel<qf2_kernel>();
  if (kernel == nullptr && chosen_kernel<qf_kernel>() == nullptr)
    std::fputs("QUANTFUZZ_MUTANT must name a mutant or a control: see quantfuzz-mutants --list\n", stderr);
  static qf2_plugin plugin;
  plugin = {sizeof plugin, sizeof(qf2_kernel), kernel != nullptr ? 1U : 0U, kernel};
  return &plugin;
}

const qf_plugin* quantfuzz_plugin(void) {
  const auto* kernel = chosen_kernel<qf_kernel>();
  static qf_plugin plugin;
  plugin = {QF_ABI_VERSION, kernel != nullptr ? 1U : 0U, kernel};
  return &plugin;
}
