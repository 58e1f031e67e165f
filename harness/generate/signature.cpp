#include "harness/generate/signature.h"

#include <map>
#include <mutex>

namespace quantfuzz::harness {
namespace {

// Replaces each signature with `choices` variations of it.
template <class Choose>
void multiply(std::vector<Signature>& signatures, std::size_t choices, const Choose& choose) {
  std::vector<Signature> product;
  for (const Signature& signature : signatures) {
    for (std::size_t choice = 0; choice < choices; ++choice) choose(product.emplace_back(signature), choice);
  }
  signatures = std::move(product);
}

std::vector<Signature> enumerate(const Operator& op) {
  std::vector<Signature> signatures = {{&op}};
  for (const TensorSpec& spec : op.inputs) {
    const std::size_t absent = spec.optional ? 1 : 0;
    multiply(signatures, spec.dtypes.size() + absent, [&](Signature& signature, std::size_t i) {
      if (i >= absent) signature.dtypes[spec.slot()] = spec.dtypes[i - absent];
    });
  }
  multiply(signatures, op.y().dtypes.size(),
           [&](Signature& signature, std::size_t i) { signature.attrs.y_dtype = op.y().dtypes[i]; });
  for (const std::string_view attribute_name : op.attributes) {
    const Attribute& attribute = *find_attribute(attribute_name);
    if (attribute.kind == Attribute::Kind::integer) continue;
    multiply(signatures, attribute.word_count(op.version), [&](Signature& signature, std::size_t i) {
      attribute.set(signature.attrs, static_cast<std::int64_t>(i));
    });
  }
  const Shape shape(op.min_rank, 2);
  std::erase_if(signatures, [&](const Signature& signature) {
    return validate(blank_case(signature, shape, op.granularities.front())).reason ==
           Reason::invalid_argument;
  });
  return signatures;
}

}  // namespace

std::optional<std::int64_t> Signature::value_of(const FilterKey& key) const {
  if (key.input)
    return dtypes[*key.input] ? static_cast<std::int64_t>(*dtypes[*key.input]) : FilterKey::kNone;
  if (key.attribute == nullptr || key.attribute->kind == Attribute::Kind::integer) return std::nullopt;
  return key.attribute->get(attrs);
}

int Signature::distance_to(const Signature& other) const {
  int differences = 0;
  for (const FilterKey& key : filter_keys()) differences += value_of(key) != other.value_of(key) ? 1 : 0;
  return differences;
}

bool Signature::allowed_by(const Filter& filter) const {
  for (const FilterKey& key : filter_keys()) {
    const auto value = value_of(key);
    if (value && !filter.allows(key.name, *value) && key.applies_to(*op)) return false;
  }
  return true;
}

const std::vector<Signature>& legal_signatures(const Operator& op) {
  static std::mutex mutex;
  static std::map<const Operator*, std::vector<Signature>> cache;
  const std::scoped_lock lock(mutex);
  std::vector<Signature>& signatures = cache[&op];
  if (signatures.empty()) signatures = enumerate(op);
  return signatures;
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
