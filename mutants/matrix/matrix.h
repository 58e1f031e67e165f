// The kill matrix: `check` against each mutant and each control.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "harness/judge/verdict.h"
#include "harness/subject/subject.h"
#include "mutants/catalog.h"

namespace quantfuzz::mutants {

struct Selection {
  std::vector<const Mutant*> mutants;
  std::vector<const Control*> controls;
};

struct MatrixOptions {
  std::uint64_t seed = 1;
  int jobs = 1;
  std::filesystem::path save;   // If not empty, each shrunk case is written there as NAME.json.
  bool whole_controls = false;  // Otherwise the controls of the block operators get only small cases.
};

struct MutantResult {
  const Mutant* mutant;
  bool killed;
  bool directed;  // Whether the mutant was killed before the directed cases ran out.
  harness::FailureKind kind;
  std::int64_t cases;
  double seconds;         // Of processor time, until the finding was reproduced and explained.
  std::int64_t elements;  // Of x, in the shrunk case.
};

struct ControlResult {
  const Control* control;
  std::int64_t cases;
  std::size_t alarms;  // Findings, and reasons why the run proved nothing.
  std::array<char, 256> first_alarm;
};

struct Matrix {
  std::vector<MutantResult> mutants;
  std::vector<ControlResult> controls;

  [[nodiscard]] bool perfect() const;
};

harness::Subject subject_of(const Kernel& kernel);

Matrix run_matrix(const Selection& selection, const MatrixOptions& options);

}  // namespace quantfuzz::mutants
