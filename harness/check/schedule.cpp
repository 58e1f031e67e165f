#include "harness/check/schedule.h"

#include "harness/generate/generated.h"

namespace quantfuzz::harness {
namespace {

// A timed run looks at what was declined after this many cases, and then each time that the count doubles.
constexpr std::int64_t kFirstLook = 256;
// A timed run gives one case in this many to the subject's own filter, in case the learned one is too narrow.
constexpr std::int64_t kWideTurn = 8;
constexpr int kMaxUntimedPasses = 4;

}  // namespace

Schedule::Schedule(CaseLoop& loop, const CheckOptions& options, Submit submit)
    : loop_(loop),
      options_(options),
      submit_(std::move(submit)),
      wide_(loop.judge().subject(), options),
      random_(options.seed) {}

// Adds the next case to the upcoming ones. Returns false if there is none, or none yet.
bool Schedule::draw(Pass& pass) {
  std::optional<Case> input = pass.stream.next_directed();
  // The kernel's work tiles are known only when every directed case has its verdict.
  if (!input && !pass.has_read_tiles && !pass.upcoming.empty()) return false;
  pass.has_read_tiles = !input;
  if (!input) input = pass.stream.next_at_work_tiles(work_tiles_);
  if (!input && (has_limit() || pass.generated++ < pass.stream.affordable(options_.generated_cases)))
    input = pass.stream.next_generated();
  if (input) pass.upcoming.push_back({std::move(*input), pass.stream.directed_share_done()});
  return input.has_value();
}

// Hands batches of cases to the jobs. No case depends on a verdict, so they are those that one job would get.
void Schedule::draw_ahead(Pass& pass) {
  constexpr std::int64_t kBatchCases = 32;
  constexpr std::int64_t kBatchElements = 1 << 20;
  constexpr std::int64_t kBatchesForJob = 8;
  if (!pool_) pool_.emplace(wide_.subject, loop_.judge().options(), options_.jobs);
  while (std::ssize(pass.upcoming) < kBatchesForJob * kBatchCases * options_.jobs) {
    std::vector<Case> batch;
    std::int64_t elements = 0;
    const auto has_room = [&] { return std::ssize(batch) < kBatchCases && elements < kBatchElements; };
    while ((has_room() || pass.stream.has_successor()) && draw(pass))
      elements += batch.emplace_back(pass.upcoming.back().input).x().count();
    if (batch.empty()) return;
    auto upcoming = pass.upcoming.end() - std::ssize(batch);
    for (std::future<Verdict>& verdict : pool_->judge(batch)) (upcoming++)->verdict = std::move(verdict);
  }
}

bool Schedule::send_next(Pass& pass) {
  // The first results show how slow the kernel is, which the loop's own judge needs to know.
  constexpr std::int64_t kFirstResults = 16;
  if (options_.jobs > 1 && loop_.cases().compared >= kFirstResults) draw_ahead(pass);
  if (pass.upcoming.empty() && !draw(pass)) {
    pass.directed_share = 1;
    return false;
  }
  Upcoming next = std::move(pass.upcoming.front());
  pass.upcoming.pop_front();
  pass.directed_share = next.directed_share;
  ++pass.sent;
  const WorkSplit split =
      submit_(next.input, next.verdict.valid() ? std::optional(next.verdict.get()) : std::nullopt).split;
  work_tiles_.note(next.input, split.tile_rows, split.tile_columns);
  return true;
}

bool Schedule::send_next() {
  if (narrow_ && ++turns_ % kWideTurn != 0 && send_next(*narrow_)) return true;
  return send_next(wide_) || (narrow_ && send_next(*narrow_));
}

void Schedule::run() {
  for (int passes = 1;; ++passes) {
    const std::int64_t cases = loop_.cases().all();
    const std::int64_t declined = loop_.declines().cases();
    const std::int64_t next_look =
        has_limit() ? std::max(options_.max_calls ? kFirstLook / 16 : kFirstLook, 2 * cases) : INT64_MAX;
    bool has_more = true;
    while (has_more && loop_.cases().all() < next_look) has_more = send_next();
    if (!has_more && passes >= kMaxUntimedPasses) return;
    const bool declines_many = 3 * (loop_.declines().cases() - declined) > loop_.cases().all() - cases;
    const bool narrowed = (declines_many || narrow_) && narrow();
    if (!has_more && !narrowed) return;
  }
}

// Returns whether it began a new pass.
bool Schedule::narrow() {
  constexpr int kMaxRounds = 6;
  find_a_taken_case();
  std::vector<std::string> terms = loop_.declines().learned_terms();
  std::vector<std::string> tried = terms_;
  for (int round = 0; round < kMaxRounds && terms != tried; ++round) {
    try_without_each(terms);
    tried = std::exchange(terms, loop_.declines().learned_terms());
  }
  if (terms == terms_) return false;
  terms_ = std::move(terms);
  narrow_ = terms_.empty() ? nullptr
                           : std::make_unique<Pass>(wide_.subject.narrowed(joined(terms_, " ")), options_);
  return narrow_ != nullptr;
}

void Schedule::find_a_taken_case() {
  constexpr std::int64_t kMaxAtOnce = 8192;
  const Space& space = wide_.stream.space();
  for (std::int64_t i = 0; i < kMaxAtOnce && !loop_.declines().has_taken(); ++i) {
    if (const Case input = space.plain_case(plain_cases_++); space.admits(input)) submit_(input, {});
  }
}

// Cases that break at most one term show which terms are too narrow, and which are missing.
void Schedule::try_without_each(const std::vector<std::string>& terms) {
  const int cases = options_.max_calls ? 4 : 32;
  constexpr std::int64_t kMaxElements = 4096;
  for (const std::string& term : terms) {
    std::vector<std::string> others = terms;
    std::erase(others, term);
    const Space space(wide_.subject.narrowed(joined(others, " ")), kMaxElements);
    for (int i = 0; i < cases && !space.empty(); ++i) {
      if (const Case input = generated_case(space, kMaxElements, random_); space.admits(input))
        submit_(input, {});
    }
  }
}

double Schedule::directed_share() const { return (narrow_ ? *narrow_ : wide_).directed_share; }

double Schedule::share_done() const {
  const Pass& pass = narrow_ ? *narrow_ : wide_;
  return 0.7 * directed_share() +
         0.3 * ratio(pass.generated, std::max<std::int64_t>(options_.generated_cases, 1));
}

CaseSource Schedule::same_cases() const {
  std::vector<std::shared_ptr<Pass>> passes;
  for (const Pass* pass : {&wide_, static_cast<const Pass*>(narrow_.get())}) {
    if (pass != nullptr)
      passes.emplace_back(std::make_shared<Pass>(pass->subject, options_))->sent = pass->sent;
  }
  return [passes]() -> std::optional<Case> {
    for (const auto& pass : passes) {
      if (pass->sent-- <= 0) continue;
      std::optional<Case> input = pass->stream.next_directed();
      return input ? input : pass->stream.next_generated();
    }
    return std::nullopt;
  };
}

}  // namespace quantfuzz::harness
