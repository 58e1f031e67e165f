#include "harness/generate/signature.h"

#include <deque>
#include <mutex>
#include <numeric>

namespace quantfuzz::harness {
namespace {

// Replaces each signature with one variation of it for each of the values that the filter allows for `key`.
template <class Set>
void multiply(std::vector<Signature>& signatures, const Filter& filter, std::string_view key,
              std::vector<std::int64_t> values, const Set& set) {
  std::erase_if(values, [&](std::int64_t value) { return !filter.allows(key, value); });
  std::vector<Signature> product;
  product.reserve(signatures.size() * values.size());
  for (const Signature& signature : signatures) {
    for (const std::int64_t value : values) set(product.emplace_back(signature), value);
  }
  signatures = std::move(product);
}

std::vector<std::int64_t> numbers_of(const TensorSpec& spec) {
  std::vector<std::int64_t> values(spec.optional ? 1 : 0, FilterKey::kNone);
  for (const DType dtype : spec.dtypes) values.push_back(static_cast<std::int64_t>(dtype));
  return values;
}

// The values of a word or a flag. An attribute such as y_dtype has those of its output.
std::vector<std::int64_t> values_of(const Attribute& attribute, const Operator& op) {
  for (const TensorSpec& output : op.outputs) {
    if (attribute.is_dtype() && attribute.name.starts_with(output.name)) return numbers_of(output);
  }
  std::vector<std::int64_t> values(attribute.word_count(op.version));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

bool is_legal(Signature signature, Granularity granularity, const Filter& filter) {
  // A matrix of one ggml block suits every layout.
  if (granularity == Granularity::tile) signature.attrs.block = Block(Shape{1, kGgmlTile});
  const int rank = std::max(signature.op->min_rank, 2);
  Shape shape(rank, 1);
  shape.back() = kGgmlTile;
  const Case input = blank_case(signature, shape, granularity);
  return !is_invalid(input) && filter.storage().complaint(input).empty();
}

std::vector<Signature> enumerate(const Operator& op, const Filter& filter) {
  std::vector<Signature> signatures = {{&op}};
  for (const TensorSpec& spec : op.inputs) {
    multiply(signatures, filter, spec.name, numbers_of(spec), [&](Signature& signature, std::int64_t value) {
      if (value != FilterKey::kNone) signature.dtypes[spec.slot()] = static_cast<DType>(value);
    });
  }
  for (const Attribute* attribute : op.all_attributes) {
    if (attribute->words.empty()) continue;
    multiply(signatures, filter, attribute->name, values_of(*attribute, op),
             [&](Signature& signature, std::int64_t value) { attribute->set(signature.attrs, value); });
  }
  const Granularity plain = op.granularities.front();
  for (Signature& signature : signatures) {
    signature.needs_block = plain == Granularity::tile || !is_legal(signature, plain, filter);
    signature.refuses_block =
        !op.has_granularity(Granularity::tile) || !is_legal(signature, Granularity::tile, filter);
  }
  std::erase_if(signatures, [](const Signature& each) { return each.needs_block && each.refuses_block; });
  return signatures;
}

}  // namespace

std::optional<std::int64_t> Signature::value_of(const FilterKey& key) const {
  if (key.input)
    return dtypes[*key.input] ? static_cast<std::int64_t>(*dtypes[*key.input]) : FilterKey::kNone;
  if (key.attribute == nullptr || key.attribute->words.empty()) return std::nullopt;
  return key.attribute->get(attrs);
}

int Signature::distance_to(const Signature& other) const {
  int differences = 0;
  for (const FilterKey& key : filter_keys()) differences += value_of(key) != other.value_of(key) ? 1 : 0;
  return differences;
}

std::vector<Signature> legal_signatures(const Operator& op, const Filter& filter) {
  // One run asks for the same signatures several times, and an open filter has a hundred thousand to try.
  struct Entry {
    const Operator* op;
    Filter filter;
    std::vector<Signature> signatures;
  };
  constexpr std::size_t kMaxEntries = 32;
  static std::mutex mutex;
  static std::deque<Entry> cache;
  const std::scoped_lock lock(mutex);
  for (const Entry& entry : cache) {
    if (entry.op == &op && entry.filter == filter) return entry.signatures;
  }
  if (cache.size() == kMaxEntries) cache.pop_front();
  return cache.emplace_back(Entry{&op, filter, enumerate(op, filter)}).signatures;
}

Case blank_case(const Signature& signature, const Shape& shape, Granularity granularity,
                std::int64_t groups) {
  Case input;
  input.op = signature.op;
  input.attrs = signature.attrs;
  if (granularity == Granularity::block && input.attrs.group_size == 0) input.attrs.group_size = 128;
  constexpr std::array<std::uint64_t, 1> kZero{};
  input.inputs.x() = Tensor::from_bits(signature.x_dtype(), shape, kZero);
  // The index comes before the others, whose shapes may depend on its length.
  if (const auto dtype = signature.dtype(TensorKind::index))
    input.given(TensorKind::index) = Tensor::from_bits(*dtype, {groups}, kZero);
  for (const TensorSpec& spec : input.op->inputs) {
    if (const auto dtype = signature.dtypes[spec.slot()]; dtype && !input.inputs[spec])
      input.inputs[spec] = Tensor::from_bits(*dtype, spec.tiling(input, granularity).shape(input), kZero);
  }
  return input;
}

}  // namespace quantfuzz::harness
