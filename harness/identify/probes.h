// Small cases that tell recipes apart, and a way to put them to a kernel without judging its values.
#pragma once

#include "harness/generate/space.h"
#include "harness/identify/evidence.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// Calls each variant of the subject once, and hands `see` each result. Its outputs last only until `see`
// returns.
enum class Answer : std::uint8_t { returned, unsupported, broke_down };
Answer ask(Runner& runner, const Case& input, const std::function<void(const Observed&)>& see);

Observed owned(const Observed& observed);

// A kernel may declare nothing and skip most cases, so this learns from `note_supported` what it takes.
class Probes {
 public:
  // With `domain`, every ground but the ordinary one has that recipe's domain.
  Probes(const Subject& subject, std::uint64_t seed, const std::optional<Recipe>& domain = std::nullopt);

  // Like one that the kernel took, or, if `explore`, of any kind. Nothing if the filter rejected it.
  std::optional<Case> draw(ValueClass value_class, bool explore);
  // About the last one drawn.
  void note_supported();

  // Puts about `count` probes to the kernel through `put`.
  void run(ValueClass value_class, int count, const std::function<Answer(const Case&)>& put);

 private:
  Shape draw_shape(const Space& space);
  Style draw_style(ValueClass value_class);

  std::vector<Space> spaces_;  // By ground.
  Random random_;
  std::vector<Signature> plainest_first_;
  std::size_t next_signature_ = 0;
  std::vector<CaseSpec> supported_;
  CaseSpec last_;
  bool last_explored_ = false;
  std::int64_t size_ = 1;  // Grows until the filter's least size is met.
  int rejected_in_a_row_ = 0;
};

}  // namespace quantfuzz::harness
