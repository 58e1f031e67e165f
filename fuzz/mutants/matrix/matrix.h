// The kill matrix: `check` against each mutant and each control.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "fuzz/mutants/catalog.h"
#include "harness/session/check.h"

namespace quantfuzz::mutants {

struct MutantResult {
  const Mutant* mutant;
  std::optional<harness::Finding> finding;  // Shrunk. Nothing if the mutant survived.
  std::int64_t cases = 0;
  bool directed = false;  // Killed before the directed pass was over.
  double seconds = 0;     // Until the finding was reproduced, before it was shrunk.
};

struct ControlResult {
  const Control* control;
  std::int64_t cases = 0;
  std::vector<std::string> alarms;  // Findings, and reasons why the run proved nothing.
};

struct Matrix {
  std::vector<MutantResult> mutants;
  std::vector<ControlResult> controls;

  [[nodiscard]] bool perfect() const;
  [[nodiscard]] std::string text(bool each_mutant) const;
  [[nodiscard]] nlohmann::ordered_json json() const;
};

MutantResult hunt(const Mutant& mutant, harness::CheckOptions options);
ControlResult watch(const Control& control, const harness::CheckOptions& options);

// Writes a killed mutant's case, with the oracle's answer, as NAME.json.
void save_case(const MutantResult& result, const std::filesystem::path& folder);

}  // namespace quantfuzz::mutants
