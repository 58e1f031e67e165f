#include "harness/generate/faults.h"

#include <algorithm>

#include "harness/case/edit.h"

namespace quantfuzz::harness {
namespace {

void break_parameter_shape(Call& call, Random& random) {
  auto& tensor =
      call.given(random.pick({TensorKind::scale, TensorKind::scale, TensorKind::offset, TensorKind::index}));
  if (!tensor) return;
  Shape shape = tensor->shape();
  if (shape.empty() || random.one_in(4)) {
    const auto place = random.one_in(2) ? shape.begin() : shape.end();
    shape.insert(place, random.between(1, 2));
  } else if (random.one_in(4)) {
    std::ranges::reverse(shape);
  } else {
    std::int64_t& dim = shape[random.below(static_cast<std::int64_t>(shape.size()))];
    dim += dim == 0 || random.one_in(2) ? 1 : -1;
  }
  if (shape.size() <= kMaxRank) tensor = reshaped(*tensor, shape);
}

// Changes the last dimension of x, and of each input that matches it, so that only x's length is invalid.
void set_row_length(Call& call, std::int64_t length) {
  const std::int64_t old_length = call.x().shape().back();
  for (const TensorSpec& spec : call.op->inputs) {
    auto& tensor = call.inputs[spec];
    if (spec.tiling == nullptr || !tensor || tensor->rank() == 0 || tensor->shape().back() != old_length)
      continue;
    Shape shape = tensor->shape();
    shape.back() = length;
    tensor = reshaped(*tensor, shape);
  }
}

void set_rank(Call& call, int rank) {
  Shape shape(rank, 1);
  std::copy_n(call.x().shape().rbegin(), std::min(rank, call.x().rank()), shape.rbegin());
  call.inputs.x() = reshaped(call.x(), shape);
}

void add_dtype_edits(std::vector<ArgumentEdit>& edits, const Operator& op) {
  for (const NumberFormat& each : number_formats(op.version)) {
    const DType dtype = each.dtype;
    edits.emplace_back([=](Call& call) { call.attrs.y_dtype = dtype; });
    for (const TensorSpec& spec : op.inputs) {
      edits.emplace_back([dtype, &spec](Call& call) {
        if (auto& tensor = call.inputs[spec]) tensor = converted(*tensor, dtype);
      });
    }
  }
}

// Ways to change a block's extents. Without a block, the call gets one of these.
constexpr void (*kBlockEdits[])(Shape&) = {
    [](Shape& extents) { extents.push_back(1); },
    [](Shape& extents) { extents.insert(extents.begin(), 1); },
    [](Shape& extents) { extents.pop_back(); },
    [](Shape& extents) { extents.back() = -1; },
    [](Shape& extents) { extents.front() = INT64_MIN; },
    [](Shape& extents) { extents.back() = extents.back() / 2 + 1; },
    [](Shape& extents) { std::ranges::reverse(extents); },
};

void edit_block(Call& call, void (*edit)(Shape&)) {
  const auto old = call.attrs.block.extents();
  Shape extents = old.empty() ? Shape{1, 1} : Shape(old.begin(), old.end());
  edit(extents);
  if (extents.size() <= kMaxRank) call.attrs.block = Block(extents);
}

void add_attribute_edits(std::vector<ArgumentEdit>& edits, const Operator& op) {
  for (const std::string_view attribute_name : op.attributes) {
    const Attribute* attribute = find_attribute(attribute_name);
    if (attribute->kind == Attribute::Kind::integer) {
      // Just outside a matrix's axes, and values that are right in their low bits.
      for (const std::int64_t value :
           std::initializer_list<std::int64_t>{2, 3, -3, -1, -2, 0, 1, 256, std::int64_t{1} << 32, INT64_MIN})
        edits.emplace_back([=](Call& call) { attribute->set(call.attrs, value); });
    }
    if (attribute->kind == Attribute::Kind::number) {
      for (const double value : {-1.0, kInfinity, kNan}) {
        const auto bits = static_cast<std::int64_t>(encode_nearest(value, DType::float32));
        edits.emplace_back([=](Call& call) { attribute->set(call.attrs, bits); });
      }
    }
    if (attribute->kind == Attribute::Kind::list) {
      edits.emplace_back([](Call& call) { call.attrs.block = {}; });
      for (const auto edit : kBlockEdits) edits.emplace_back([=](Call& call) { edit_block(call, edit); });
    }
    // Version 2 has rules that tie flags and optional inputs to other arguments.
    if (attribute->kind == Attribute::Kind::flag && op.version > 1)
      edits.emplace_back([=](Call& call) { attribute->set(call.attrs, 1 - attribute->get(call.attrs)); });
    // A mode may be legal for some outputs only.
    for (std::int64_t word = 1;
         attribute->kind == Attribute::Kind::word && word < attribute->word_count(op.version); ++word) {
      if (attribute->is_dtype()) {
        edits.emplace_back([=](Call& call) { attribute->set(call.attrs, word); });
        continue;
      }
      for (const DType y_dtype : op.y().dtypes) {
        edits.emplace_back([=](Call& call) {
          call.attrs.y_dtype = y_dtype;
          attribute->set(call.attrs, word);
        });
      }
    }
  }
}

void add_shape_edits(std::vector<ArgumentEdit>& edits, const Operator& op) {
  using Reshape = void (*)(Shape&);
  static constexpr Reshape kReshapes[] = {
      [](Shape& shape) { ++shape.front(); },
      [](Shape& shape) { ++shape.back(); },
      [](Shape& shape) { shape.front() -= shape.front() > 0 ? 1 : 0; },
      [](Shape& shape) { shape.back() -= shape.back() > 0 ? 1 : 0; },
      [](Shape& shape) { shape.front() = 0; },
      [](Shape& shape) { shape.front() = 1; },
      [](Shape& shape) { shape.insert(shape.begin(), 1); },
      [](Shape& shape) { shape.push_back(1); },
      [](Shape& shape) { std::ranges::reverse(shape); },
      [](Shape& shape) { shape = {element_count(shape)}; },
      [](Shape& shape) { shape.clear(); },
  };
  // Scale and offset also change together, so that they still agree with each other.
  std::vector<std::vector<const TensorSpec*>> targets;
  targets.reserve(op.inputs.size() + 1);
  for (const TensorSpec& spec : op.inputs) targets.push_back({&spec});
  if (!op.computes_scale() && op.given(TensorKind::offset) != nullptr)
    targets.push_back({op.given(TensorKind::scale), op.given(TensorKind::offset)});
  for (const auto& specs : targets) {
    for (const Reshape reshape : kReshapes) {
      edits.emplace_back([=](Call& call) {
        for (const TensorSpec* spec : specs) {
          auto& tensor = call.inputs[*spec];
          if (!tensor) continue;
          Shape shape = tensor->rank() == 0 ? Shape{1} : tensor->shape();
          reshape(shape);
          tensor = reshaped(*tensor, shape);
        }
      });
    }
  }
  for (const int rank : {op.min_rank - 1, op.max_rank + 1})
    edits.emplace_back([=](Call& call) { set_rank(call, rank); });
  for (const std::int64_t rows : {2, 3}) {
    edits.emplace_back([=](Call& call) {
      // Odd rows of a packed dtype, with an even and an odd number of elements in all.
      const auto first_packed = [](const TensorSpec& spec) {
        const auto found = std::ranges::find_if(spec.dtypes, is_packed);
        return found != spec.dtypes.end() ? std::optional(*found) : std::nullopt;
      };
      if (const auto y_dtype = first_packed(call.op->y())) {
        call.attrs.y_dtype = *y_dtype;
      } else if (const auto x_dtype = first_packed(call.op->inputs.front())) {
        call.inputs.x() = converted(call.x(), *x_dtype);
      }
      if (auto fewer = without_slices(call, 0, rows, call.x().shape()[0])) call.inputs = std::move(*fewer);
      set_row_length(call, call.x().shape().back() | 1);
    });
  }
  edits.emplace_back([](Call& call) { set_row_length(call, 0); });
}

void break_once(Call& call, ArgumentFault fault, Random& random) {
  const Operator& op = *call.op;
  const std::int64_t rank = call.x().rank();
  switch (fault) {
    case ArgumentFault::input_dtype:
      if (auto& tensor = call.inputs[random.pick(op.inputs)])
        tensor = converted(*tensor, random.pick(number_formats(op.version)).dtype);
      break;
    case ArgumentFault::y_dtype: call.attrs.y_dtype = random.pick(number_formats(op.version)).dtype; break;
    case ArgumentFault::mode:
      if (const Attribute* mode =
              op.attributes.empty() ? nullptr : find_attribute(random.pick(op.attributes));
          mode && !mode->words.empty()) {
        mode->set(call.attrs, random.below(mode->word_count(op.version)));
      }
      break;
    case ArgumentFault::axis:
      if (op.has_attribute("axis"))
        call.attrs.axis =
            random.pick<std::int64_t>({rank, rank, -rank - 1, -rank - 1, std::int64_t{1} << 32, INT64_MIN});
      break;
    case ArgumentFault::group_size:
      if (op.has_attribute("block") && !random.one_in(4)) return edit_block(call, random.pick(kBlockEdits));
      if (op.has_attribute("group_size"))
        call.attrs.group_size = random.pick<std::int64_t>({-1, -32, 0, 1, 32});
      break;
    case ArgumentFault::rank: set_rank(call, random.pick({op.min_rank - 1, op.max_rank + 1})); break;
    case ArgumentFault::odd_row:
    case ArgumentFault::empty_row:
      if (rank > 0) set_row_length(call, fault == ArgumentFault::odd_row ? call.x().shape().back() | 1 : 0);
      break;
    case ArgumentFault::parameter_shape: break_parameter_shape(call, random); break;
  }
}

}  // namespace

void inject_group_fault(Call& call, GroupFault fault, std::int64_t position, Random& random) {
  auto& index = call.given(TensorKind::index);
  if (!index || index->count() == 0 || call.x().rank() == 0) return;
  if (fault == GroupFault::no_groups) {
    if (auto edited = without_groups(call, 0, index->count())) call.inputs = std::move(*edited);
    return;
  }
  const DType dtype = index->dtype();
  const std::int64_t rows = row_count(call.x().shape());
  std::vector<std::int64_t> ends = integer_values(*index);
  position %= index->count();
  std::int64_t& entry = ends[position];
  switch (fault) {
    case GroupFault::negative:
      entry = random.pick<std::int64_t>({-1, -1, -rows - 1, lowest_ordinal(dtype)});
      break;
    case GroupFault::exceeds_rows:
      entry = random.pick<std::int64_t>({rows + 1, rows + 1, 2 * rows + 1, highest_ordinal(dtype)});
      break;
    case GroupFault::decreasing:
      // The entry before may have to rise first. Only this pair is then out of order.
      if (position == 0) break;
      ends[position - 1] = std::max<std::int64_t>(ends[position - 1], 1);
      entry = ends[position - 1] - 1;
      break;
    case GroupFault::wraps_to_valid:
      entry ^= random.pick<std::int64_t>({1, -1}) * (std::int64_t{1} << info(dtype).bits / 2);
      break;
    default:
      for (std::int64_t& end : ends) end = std::min(end, std::max<std::int64_t>(rows - 1, 0));
  }
  index = index->with_repeated_bits(Bits(ends.begin(), ends.end()));
}

bool inject_argument_fault(Call& call, ArgumentFault fault, Random& random) {
  constexpr int kTries = 6;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    if (apply_if_invalid(call, [&](Call& broken) { break_once(broken, fault, random); })) return true;
  }
  return false;
}

std::vector<ArgumentEdit> argument_edits(const Operator& op) {
  std::vector<ArgumentEdit> edits;
  add_dtype_edits(edits, op);
  add_attribute_edits(edits, op);
  add_shape_edits(edits, op);
  for (const TensorSpec& spec : op.inputs) {
    if (!spec.optional || op.version == 1) continue;
    edits.emplace_back([&spec](Call& call) {
      auto& tensor = call.inputs[spec];
      tensor = tensor ? std::nullopt : std::optional(Tensor::from_bits(spec.dtypes.front(), {1}, Bits{1}));
    });
  }
  return edits;
}

ArgumentEdit setting(const FilterKey& key, std::int64_t value) {
  return [&key, value](Call& call) {
    if (!key.input) return key.attribute->set(call.attrs, value);
    const TensorSpec& spec = *call.op->in_slot(*key.input);
    auto& tensor = call.inputs[spec];
    const auto dtype = static_cast<DType>(value);
    if (value == FilterKey::kNone) return tensor.reset();
    if (tensor) {
      tensor = converted(*tensor, dtype);
    } else {
      // One group that holds every row, or factors of 1.
      const bool is_index = spec.kind == TensorKind::index;
      tensor =
          filled(Tensor::from_bits(dtype, is_index ? Shape{1} : tiling_of(call, spec).shape(call), Bits{0}),
                 is_index ? static_cast<double>(row_count(call.x().shape())) : 1);
    }
  };
}

bool apply_if_invalid(Call& call, const ArgumentEdit& edit) {
  Call broken = call;
  edit(broken);
  if (!is_invalid(broken)) return false;
  call = std::move(broken);
  return true;
}

}  // namespace quantfuzz::harness
