// What an operator accepts and what it means. Everything in the harness works from this description.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/call.h"
#include "oracle/formula.h"
#include "oracle/recipe.h"
#include "oracle/tiling.h"

namespace quantfuzz::oracle {

// The oracle's counterpart of Status.
struct Refusal {
  Reason reason = Reason::ok;
  std::int64_t position = -1;
  std::string message;

  explicit operator bool() const { return reason != Reason::ok; }
};

struct InputSpec {
  Input input;
  std::vector<DType> dtypes;  // In every list of dtypes or modes, the simplest comes first.
  bool optional = false;
};

struct Operator {
  std::string_view name;
  std::vector<InputSpec> inputs;
  std::vector<DType> y_dtypes;
  std::vector<std::string_view> attributes;  // Besides y_dtype.
  int min_rank;
  int max_rank;
  std::vector<Granularity> granularities;
  std::vector<Reason> traps;
  std::vector<std::int64_t> source_tiles;  // Row lengths at which the source kernel changes its path.

  // The complaint about a call that meets the declarations above, or "". It need not check the scale's shape.
  std::string (*check_arguments)(const Call&) = nullptr;
  // For a valid call whose x is not empty.
  Refusal (*check_traps)(const Call&) = nullptr;
  Granularity (*granularity)(const Call&) = nullptr;  // Needed only where there are several.
  Formula (*y_formula)(const Call&, const Recipe&) = nullptr;
  Formula (*scale_formula)(const Call&, const Recipe&) = nullptr;  // Only if the scale is an output.

  [[nodiscard]] const InputSpec* find_input(Input input) const;
  [[nodiscard]] bool has_attribute(std::string_view attribute) const;
  [[nodiscard]] bool has_granularity(Granularity wanted) const;
};

// The order is permanent: fuzzer inputs name an operator by its place.
std::span<const Operator> operators();
const Operator* find_operator(std::string_view name);

// Invalid arguments first, then an empty x succeeds, then the traps.
Refusal validate(const Call& call);
// Whether that gives invalid_argument. It does not look for traps, and so is quicker.
bool is_invalid(const Call& call);
// For a call that is not invalid_argument.
Tiling tiling_of(const Call& call);

// The dtype and shape of an output; nothing if the operator lacks it. Also for invalid calls, which need
// buffers too.
struct OutputSpec {
  DType dtype;
  Shape shape;
};
std::optional<OutputSpec> output_spec(const Call& call, Output output);

}  // namespace quantfuzz::oracle
