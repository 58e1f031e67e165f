#include "fuzz/target.h"

#include "fuzz/harness_heap.h"
#include "fuzz/kernel_constants.h"
#include "harness/case/edit.h"
#include "harness/files/fuzzer_input.h"

namespace quantfuzz::fuzz {

Target::Target(std::vector<Subject> subjects, TargetOptions options) : options_(std::move(options)) {
  for (Subject& subject : subjects) {
    for (Subject::Variant& variant : subject.variants) {
      variant.run = [run = std::move(variant.run)](const qf2_call& call) {
        const HeapScope scope(HeapScope::kKernel);
        return run(call);
      };
    }
    parts_.emplace_back(subject, options_.runner);
    if (options_.kernels_may_trap && subject.validation != Validation::none)
      parts_.back().isolated_judge.emplace(subject, JudgeOptions{.second_pass = false});
  }
}

Verdict Target::Part::verdict_on(const Case& input) {
  if (isolated_judge && validate(input)) {
    // Try invalid input in a child first. If the child survives, call the kernel here too, for its coverage.
    if (Verdict verdict = isolated_judge->judge(input);
        verdict.passed() && isolated_judge->runner().executor().fresh())
      return verdict;
  }
  return judge.judge(input);
}

void Target::Part::note_declines(const Case& input, const Verdict& verdict) {
  // A kernel may abort on invalid input, which is therefore sent only as verdict_on() does it.
  if (isolated_judge && validate(input)) return;
  declines.note(judge.runner(), input, verdict);
  if (!verdict.declined || declines.cases() < learn_at || !declines.has_taken()) return;
  learn_at = declines.cases() + std::max(kMinDeclinesToLearn, declines.cases() / 4);
  const std::vector<std::string> terms = declines.learned_terms();
  narrow_mutator.reset();
  if (!terms.empty()) narrow_mutator.emplace(judge.subject().narrowed(joined(terms, " ")));
}

bool Target::run(std::string_view bytes) {
  const HeapScope scope(HeapScope::kHarness);
  alarm_.postpone();
  last_bytes_ = bytes;
  std::optional<Case> input = last_input_ = decode_input(bytes);
  bool passed = false;
  bool failed = false;
  for (Part& part : parts_) {
    if (!input || !convert_to_version(*input, *part.judge.subject().op)) continue;
    watch_constants(input->x());
    const Verdict verdict = part.verdict_on(*input);
    for (const std::int64_t constant : take_constants()) {
      part.mutator.work_tiles().note_size(constant);
      if (part.narrow_mutator) part.narrow_mutator->work_tiles().note_size(constant);
    }
    if (options_.on_verdict) options_.on_verdict(part.judge.subject(), *input, verdict);
    part.note_declines(*input, verdict);
    // libFuzzer goes on to mutate this input, and most mutations of a declined case are declined too.
    if (verdict.declined) last_input_.reset();
    if (verdict.tally.checked > 0) alarm_.note_result();
    failed |= !verdict.failures.empty();
    if (!verdict.passed()) continue;
    passed = true;
    part.mutator.work_tiles().note(*input, verdict.split.tile_rows, verdict.split.tile_columns);
    if (options_.counters != nullptr)
      count_path(*input, verdict, std::span<std::uint8_t, kCounterCount>(options_.counters, kCounterCount));
  }
  return passed && !failed;
}

Declines Target::declines() const {
  Declines all;
  for (const Part& part : parts_) all += part.declines.summary();
  return all;
}

const Target::Part& Target::part_for(const std::optional<Case>& parent, Random& random) const {
  const Part* chosen = nullptr;
  const bool any = !parent || random.one_in(8);
  std::int64_t seen = 0;
  for (const Part& part : parts_) {
    if ((any || part.judge.subject().op->number == parent->op->number) && random.one_in(++seen))
      chosen = &part;
  }
  return chosen != nullptr ? *chosen : parts_.front();
}

std::string Target::mutate(std::string_view bytes, std::size_t max_bytes, std::uint64_t seed) const {
  const HeapScope scope(HeapScope::kHarness);
  Random random(seed);
  std::optional<Case> parent = bytes == last_bytes_ ? last_input_ : decode_input(bytes);
  const Part& part = part_for(parent, random);
  if (!part.declines.has_taken() && part.declines.cases() >= kMinDeclinesToLearn) {
    const Space& space = part.mutator.space();
    const Case plain = space.plain_case(part.declines.cases() - kMinDeclinesToLearn);
    if (const auto encoded = encode_input(plain);
        encoded && encoded->size() <= max_bytes && space.admits(plain))
      return *encoded;
  }
  // Some mutations stay wide, in case the learned filter is too narrow, and so do those at work tiles.
  const Mutator& mutator = part.narrow_mutator && !random.one_in(8) ? *part.narrow_mutator : part.mutator;
  if (parent) convert_to_version(*parent, mutator.space().op());
  return mutator.mutate(parent, max_bytes, random).value_or("");
}

std::string Target::cross(std::string_view first, std::string_view second, std::size_t max_bytes,
                          std::uint64_t seed) const {
  const HeapScope scope(HeapScope::kHarness);
  Random random(seed);
  // Decline most crossovers: libFuzzer asks for one as often as for a mutation, and retries on "".
  if (!random.one_in(6)) return "";
  const std::optional<Case> mother = decode_input(first);
  const std::optional<Case> father = decode_input(second);
  if (!mother || !father) return "";
  return part_for(mother, random).mutator.cross(*mother, *father, max_bytes, random).value_or("");
}

}  // namespace quantfuzz::fuzz
