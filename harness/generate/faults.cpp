#include "harness/generate/faults.h"

#include <algorithm>

#include "harness/case/edit.h"

namespace quantfuzz::harness {
namespace {

void break_parameter_shape(Call& call, Random& random) {
  auto& tensor = call.inputs[random.pick({Input::scale, Input::scale, Input::offset, Input::group_index})];
  if (!tensor) return;
  Shape shape = tensor->shape();
  if (shape.empty() || random.one_in(4)) {
    shape.insert(random.one_in(2) ? shape.begin() : shape.end(), random.between(1, 2));
  } else if (random.one_in(4)) {
    std::reverse(shape.begin(), shape.end());
  } else {
    std::int64_t& dim = shape[random.below(static_cast<std::int64_t>(shape.size()))];
    dim += dim == 0 || random.one_in(2) ? 1 : -1;
  }
  if (shape.size() <= kMaxRank) tensor = reshaped(*tensor, shape);
}

// Changes the last dimension of x, and whatever in the other inputs has the same length, so that only x is at
// fault.
void set_row_length(Call& call, std::int64_t length) {
  const std::int64_t old_length = call.x().shape().back();
  for (const Input role : {Input::x, Input::scale, Input::offset}) {
    auto& tensor = call.inputs[role];
    if (!tensor || tensor->rank() == 0 || tensor->shape().back() != old_length) continue;
    Shape shape = tensor->shape();
    shape.back() = length;
    tensor = reshaped(*tensor, shape);
  }
}

void set_rank(Call& call, int rank) {
  Shape shape(rank, 1);
  std::copy_n(call.x().shape().rbegin(), std::min(rank, call.x().rank()), shape.rbegin());
  call.inputs[Input::x] = reshaped(call.x(), shape);
}

void add_dtype_edits(std::vector<ArgumentEdit>& edits, const Operator& op) {
  for (const NumberFormat& each : number_formats()) {
    const DType dtype = each.dtype;
    edits.emplace_back([=](Call& call) { call.attrs.y_dtype = dtype; });
    for (const InputSpec& spec : op.inputs) {
      edits.emplace_back([dtype, role = spec.input](Call& call) {
        if (auto& tensor = call.inputs[role]) tensor = converted(*tensor, dtype);
      });
    }
  }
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
    // A mode may be legal for some outputs only.
    for (std::int64_t word = 1;
         attribute->kind == Attribute::Kind::word && word < std::ssize(attribute->words); ++word) {
      for (const DType y_dtype : op.y_dtypes) {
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
      [](Shape& shape) { std::reverse(shape.begin(), shape.end()); },
      [](Shape& shape) { shape = {element_count(shape)}; },
      [](Shape& shape) { shape.clear(); },
  };
  // Scale and offset also change together, so that they still agree with each other.
  std::vector<std::vector<Input>> targets;
  targets.reserve(op.inputs.size() + 1);
  for (const InputSpec& spec : op.inputs) targets.push_back({spec.input});
  if (op.find_input(Input::offset) != nullptr) targets.push_back({Input::scale, Input::offset});
  for (const std::vector<Input>& roles : targets) {
    for (const Reshape reshape : kReshapes) {
      edits.emplace_back([=](Call& call) {
        for (const Input role : roles) {
          auto& tensor = call.inputs[role];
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
      // Odd rows of int4, with an even and an odd number of elements in all.
      const bool packs_y = std::count(call.op->y_dtypes.begin(), call.op->y_dtypes.end(), DType::int4) > 0;
      if (packs_y) call.attrs.y_dtype = DType::int4;
      if (!packs_y) call.inputs[Input::x] = converted(call.x(), DType::int4);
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
      if (auto& tensor = call.inputs[random.pick(op.inputs).input])
        tensor = converted(*tensor, random.pick(number_formats()).dtype);
      break;
    case ArgumentFault::y_dtype: call.attrs.y_dtype = random.pick(number_formats()).dtype; break;
    case ArgumentFault::mode:
      if (const Attribute* mode =
              op.attributes.empty() ? nullptr : find_attribute(random.pick(op.attributes));
          mode && !mode->words.empty()) {
        mode->set(call.attrs, random.below(static_cast<std::int64_t>(mode->words.size())));
      }
      break;
    case ArgumentFault::axis:
      if (op.has_attribute("axis"))
        call.attrs.axis =
            random.pick<std::int64_t>({rank, rank, -rank - 1, -rank - 1, std::int64_t{1} << 32, INT64_MIN});
      break;
    case ArgumentFault::group_size:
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
  auto& index = call.inputs[Input::group_index];
  if (!index || index->count() == 0 || call.x().rank() == 0) return;
  if (fault == GroupFault::no_groups) {
    if (auto edited = without_groups(call, 0, index->count())) call.inputs = std::move(*edited);
    return;
  }
  const DType dtype = index->dtype();
  const std::int64_t rows = call.x().shape()[0];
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
  index = index->with_pattern(Bits(ends.begin(), ends.end()));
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
  return edits;
}

bool apply_if_invalid(Call& call, const ArgumentEdit& edit) {
  Call broken = call;
  edit(broken);
  if (!is_invalid(broken)) return false;
  call = std::move(broken);
  return true;
}

}  // namespace quantfuzz::harness
