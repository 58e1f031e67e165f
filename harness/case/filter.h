// Which cases a kernel supports, or a user wants: "x=float32,float16 y_dtype=int8 offset=none".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/case/case.h"
#include "harness/storage/storage.h"

namespace quantfuzz::harness {

// A property of a call that a filter can test: an input's dtype, an attribute, the granularity, the rank,
// or whether a tile is ragged.
struct FilterKey {
  static constexpr std::int64_t kNone = -1;  // The dtype of an input that is absent.

  std::string_view name;
  std::optional<std::size_t> input;  // The input's slot, if the key is a dtype.
  const Attribute* attribute = nullptr;

  // The key's value in this call. For the granularity, the call must not be invalid_argument.
  [[nodiscard]] std::int64_t of(const Call& call) const;
  [[nodiscard]] bool applies_to(const Operator& op) const;
  [[nodiscard]] std::string text(std::int64_t value) const;
};

std::span<const FilterKey> filter_keys();
// Whether the last tile along some dimension of x is short of the block's extent.
bool has_short_tile(const Shape& shape, const Block& block);

// Each level includes the ones after it.
enum class DataRange : std::uint8_t {
  any,
  finite,    // No Inf or NaN among the inputs.
  ordinary,  // Also no subnormals, moderate positive scales, and results not far beyond the output's range.
};

// The tensors of kind data that a kernel takes with strides.
enum class Strides : std::uint8_t {
  none,
  rows,    // Inputs and outputs, with gaps between their rows.
  inputs,  // Inputs, with such gaps or transposed.
};

inline constexpr std::int64_t kMaxRowMultiple = 1 << 16;

class Filter {
 public:
  Filter() = default;
  explicit Filter(std::string_view text);  // Throws InputError.

  // Admits only what both admit. The storage and the strides stay this filter's: they say what the kernel can
  // read.
  [[nodiscard]] Filter narrowed(const Filter& other) const;

  [[nodiscard]] bool allows(std::string_view key, std::int64_t value) const;
  // The values that the filter allows for a key; nothing if it does not restrict that key.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> allowed(std::string_view key) const;
  // Looks at the values too, if `data` limits them.
  [[nodiscard]] bool admits(const Call& call) const;

  // The first version of the contract that has everything that the filter names. Naming something is how a
  // kernel asks for a version after the first.
  [[nodiscard]] int version() const;

  // The blocks that the filter allows; nothing if it does not restrict them.
  [[nodiscard]] const std::optional<std::vector<Block>>& blocks() const { return blocks_; }
  // Whether a call with this block and a granularity of `tile` meets the filter's granularity.
  [[nodiscard]] bool allows_tiles(const Operator& op, const Block& block, bool one_tile) const;
  [[nodiscard]] const Storage& storage() const { return storage_; }
  [[nodiscard]] Strides strides() const { return strides_; }
  void forbid_strides() { strides_ = Strides::none; }
  // The only shapes of x, as a kernel sees it; nothing if the filter does not list them.
  [[nodiscard]] const std::optional<std::vector<Shape>>& shapes() const { return shapes_; }
  // The value that every offset input must have, if any.
  [[nodiscard]] std::optional<std::int64_t> zero_point() const { return zero_point_; }
  [[nodiscard]] DataRange data() const { return data_; }
  [[nodiscard]] std::int64_t row_multiple() const { return row_multiple_; }
  // The one length of the last dimension; 0 if the filter leaves it open, and -1 if it asks for two.
  [[nodiscard]] std::int64_t row_length() const { return row_length_; }
  // Sizes at which the user says that the kernel splits its work. They rule out no case.
  [[nodiscard]] const std::vector<std::int64_t>& work_tiles() const { return work_tiles_; }
  [[nodiscard]] std::int64_t min_elements() const { return min_elements_; }
  [[nodiscard]] std::int64_t max_elements() const { return max_elements_; }
  // Its KEY=VALUES terms, as they were written.
  [[nodiscard]] const std::vector<std::string>& terms() const { return terms_; }
  bool operator==(const Filter&) const = default;

 private:
  struct Clause {
    const FilterKey* key;
    std::vector<std::int64_t> values;

    bool operator==(const Clause&) const = default;
  };
  void add_clause(std::string_view name, std::string_view values);
  [[nodiscard]] bool admits_size(const Tensor& x) const;
  [[nodiscard]] bool admits_clause(const Clause& clause, const Call& call) const;

  std::vector<std::string> terms_;
  std::vector<Clause> clauses_;
  std::optional<std::vector<Block>> blocks_;
  std::optional<std::vector<Shape>> shapes_;
  Storage storage_;
  Strides strides_ = Strides::none;
  std::optional<std::int64_t> zero_point_;
  DataRange data_ = DataRange::any;
  std::int64_t row_multiple_ = 1;
  std::int64_t row_length_ = 0;
  std::vector<std::int64_t> work_tiles_;
  std::int64_t min_elements_ = 0;
  std::int64_t max_elements_ = INT64_MAX;
};

// The filter's shapes, as those of a case's x. Throws InputError for one that does not suit the operator's
// halves.
std::vector<Shape> listed_shapes(const Operator& op, const Filter& filter);

// The version of `op` that a kernel asks for by its filter and its recipe.
const Operator& contract_for(const Operator& op, const Filter& filter, const Recipe& recipe);

}  // namespace quantfuzz::harness
