// Results as text and as JSON.
#pragma once

#include "mutants/matrix/budget.h"
#include "mutants/matrix/methods.h"

namespace quantfuzz::mutants {

// `verbose` adds a line for each mutant; without it, only survivors of `check` are named.
std::string text_of(const Matrix& matrix, bool verbose);
std::string text_of(const MethodComparison& comparison, bool verbose);
std::string text_of(std::span<const BudgetResult> results, std::int64_t max_calls, bool verbose);

std::string json_of(std::span<const BudgetResult> results, std::int64_t max_calls);
// `comparison` may be null.
std::string json_of(const Matrix& matrix, const MethodComparison* comparison);

}  // namespace quantfuzz::mutants
