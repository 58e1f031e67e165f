// How many calls `check --max-calls` needs to kill each mutant that a Python kernel could have.
#pragma once

#include "mutants/matrix/matrix.h"

namespace quantfuzz::mutants {

struct BudgetOptions {
  std::int64_t max_calls = 0;
  std::uint64_t first_seed = 1;
  int seeds = 1;
  int jobs = 1;
};

struct BudgetResult {
  const Mutant* mutant;
  std::int64_t calls;  // Up to and including the first that failed; 0 if none did.
};

// A result for each seed and each mutant that a whole check kills when it is run as Python would run it: on
// one core, with no guard pages and no reason for a refusal. Only a mutant of validation gets invalid calls.
std::vector<BudgetResult> calls_to_kill(const Selection& selection, const BudgetOptions& options);

}  // namespace quantfuzz::mutants
