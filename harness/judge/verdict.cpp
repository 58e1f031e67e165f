#include "harness/judge/verdict.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace quantfuzz::harness {

namespace {

std::mutex kinds_mutex;

// A deque, so that string_views of the names stay valid when a name is added.
std::deque<std::string>& kind_names() {
  static std::deque<std::string> names = {"rounding",
                                          "saturation",
                                          "nan",
                                          "subnormal",
                                          "value",
                                          "indexing",
                                          "scale",
                                          "offset",
                                          "unwritten",
                                          "strides",
                                          "padding",
                                          "out_of_bounds_read",
                                          "out_of_bounds_write",
                                          "input_modified",
                                          "missing_trap",
                                          "wrong_trap",
                                          "false_trap",
                                          "write_before_trap",
                                          "float_state",
                                          "registers",
                                          "nondeterministic",
                                          "history",
                                          "crash",
                                          "hang",
                                          "error",
                                          "non_finite",
                                          "round_trip",
                                          "differs",
                                          "expect"};
  return names;
}

}  // namespace

std::string_view name(FailureKind kind) {
  const std::scoped_lock lock(kinds_mutex);
  return kind_names().at(static_cast<std::size_t>(kind));
}

FailureKind kind_named(std::string_view kind_name) {
  const std::scoped_lock lock(kinds_mutex);
  auto& names = kind_names();
  const std::size_t number = std::ranges::find(names, kind_name) - names.begin();
  if (number == kMaxKinds) return FailureKind::error;
  if (number == names.size()) names.emplace_back(kind_name);
  return static_cast<FailureKind>(number);
}

void ErrorMap::add(std::int64_t index) {
  constexpr std::int64_t kMaxRows = 24;
  constexpr std::int64_t kMaxColumns = 64;
  const std::int64_t width = shape.empty() ? 1 : shape.back();
  const std::int64_t height = element_count(shape) / width;
  if (cells.empty()) {
    rows = static_cast<int>(std::min(height, kMaxRows));
    columns = static_cast<int>(std::min(width, kMaxColumns));
    cells.resize(static_cast<std::size_t>(rows) * columns);
  }
  ++cells[index / width * rows / height * columns + index % width * columns / width];
  ++total;
}

Tally& Tally::operator+=(const Tally& other) {
  checked += other.checked;
  saturated += other.saturated;
  differing += other.differing;
  tolerated += other.tolerated;
  open += other.open;
  wrong += other.wrong;
  unspecified += other.unspecified;
  unjudged += other.unjudged;
  return *this;
}

const Failure* Verdict::find(FailureKind kind) const { return find_by(failures, kind, &Failure::kind); }

void Verdict::add(Failure failure) {
  if (find(failure.kind) == nullptr) failures.push_back(std::move(failure));
}

}  // namespace quantfuzz::harness
