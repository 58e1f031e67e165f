// Mutants and controls as a plug-in: QUANTFUZZ_MUTANT=NAME quantfuzz check --kernel libquantfuzz_mutant.so
#include "quantfuzz/plugin.h"

#include <cstdio>
#include <cstdlib>

#include "mutants/catalog.h"

const qf_plugin* quantfuzz_plugin(void) {
  const char* name = std::getenv("QUANTFUZZ_MUTANT");
  const qf_kernel* kernel = quantfuzz::mutants::find_kernel(name != nullptr ? name : "");
  if (kernel == nullptr) {
    std::fputs("QUANTFUZZ_MUTANT must name a mutant or a control: see quantfuzz-mutants --list\n", stderr);
  }
  static qf_plugin plugin;
  plugin = {QF_ABI_VERSION, kernel != nullptr ? 1U : 0U, kernel};
  return &plugin;
}
