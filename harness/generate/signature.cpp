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
  std::vector<Signature> signatures(1);
  for (const InputSpec& spec : op.inputs) {
    const std::size_t absent = spec.optional ? 1 : 0;
    multiply(signatures, spec.dtypes.size() + absent, [&](Signature& signature, std::size_t i) {
      if (i >= absent) signature.dtypes[slot_of(spec.input)] = spec.dtypes[i - absent];
    });
  }
  multiply(signatures, op.y_dtypes.size(),
           [&](Signature& signature, std::size_t i) { signature.attrs.y_dtype = op.y_dtypes[i]; });
  for (const std::string_view attribute_name : op.attributes) {
    const Attribute& attribute = *find_attribute(attribute_name);
    if (attribute.kind == Attribute::Kind::integer) continue;
    multiply(signatures, attribute.words.size(), [&](Signature& signature, std::size_t i) {
      attribute.set(signature.attrs, static_cast<std::int64_t>(i));
    });
  }
  const Shape shape(op.min_rank, 2);
  std::erase_if(signatures, [&](const Signature& signature) {
    return validate(blank_case(op, signature, shape, op.granularities.front())).reason ==
           Reason::invalid_argument;
  });
  return signatures;
}

}  // namespace

std::optional<std::int64_t> Signature::value_of(const FilterKey& key) const {
  if (key.input)
    return has(*key.input) ? static_cast<std::int64_t>(*dtypes[slot_of(*key.input)]) : FilterKey::kNone;
  if (key.attribute == nullptr || key.attribute->kind == Attribute::Kind::integer) return std::nullopt;
  return key.attribute->get(attrs);
}

bool Signature::allowed_by(const Filter& filter, const Operator& op) const {
  for (const FilterKey& key : filter_keys()) {
    const auto value = value_of(key);
    if (value && !filter.allows(key.name, *value) && key.applies_to(op)) return false;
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

Case blank_case(const Operator& op, const Signature& signature, const Shape& shape, Granularity granularity,
                std::int64_t groups) {
  Case input;
  input.op = &op;
  input.attrs = signature.attrs;
  const Tiling tiling = Tiling::make(granularity, static_cast<int>(shape.size()), input.attrs);
  const Shape scale_shape = tiling.scale_shape(shape, groups);
  const std::array<Shape, kInputs.size()> shapes = {
      shape, scale_shape, tiling.offset_follows_scale() ? scale_shape : Shape{1}, Shape{groups}};
  constexpr std::array<std::uint64_t, 1> kZero{};
  for (std::size_t slot = 0; slot < kInputs.size(); ++slot) {
    if (const auto dtype = signature.dtypes[slot])
      input.inputs.slots[slot] = Tensor::from_bits(*dtype, shapes[slot], kZero);
  }
  return input;
}

}  // namespace quantfuzz::harness
