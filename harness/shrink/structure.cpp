#include <algorithm>
#include <bit>

#include "harness/case/edit.h"
#include "harness/shrink/search.h"

namespace quantfuzz::harness {
namespace {

bool replace_inputs(Case& input, std::optional<Inputs> inputs) {
  if (inputs) input.inputs = std::move(*inputs);
  return inputs.has_value();
}

bool cut(Case& input, int axis, std::int64_t begin, std::int64_t end) {
  return begin == end || replace_inputs(input, without_slices(input, axis, begin, end));
}

// Removes ranges of a sequence, the largest first. Their sizes are powers of two, so that whole vectors go
// and the length of a tail stays.
template <class Length, class Remove>
void remove_ranges(Search& search, const Length& length, const Remove& remove) {
  constexpr std::int64_t kMaxPlaces = 12;
  const auto attempt = [&](std::int64_t begin, std::int64_t size) {
    return begin >= 0 && begin + size <= length() &&
           search.attempt([&](Case& input) { return remove(input, begin, begin + size); });
  };
  for (auto size = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(length()))); size > 0;
       size /= 2) {
    // The last element stays: an empty case is rarely the plainest one.
    while (size < length() && (attempt(length() - size, size) || attempt(0, size))) {
    }
    for (std::int64_t begin = size; begin + size < length() && length() <= size * kMaxPlaces;) {
      if (!attempt(begin, size)) begin += size;
    }
  }
}

// Tries to keep only the wrong element's own slice, its pair of nibbles, or its tile.
void keep_wrong_slice(Search& search, int axis) {
  std::vector<std::int64_t> sizes = {1, 2};
  for (const TileDim& dim : tiling_of(search.focus()).dims) {
    if (dim.axis == axis && dim.extent > 2) sizes.push_back(dim.extent);
  }
  for (const std::int64_t size : sizes) {
    const Shape shape = search.focus().x().shape();
    const std::int64_t stride =
        std::max<std::int64_t>(element_count({shape.begin() + axis + 1, shape.end()}), 1);
    if (shape[axis] <= size) return;
    const std::int64_t first = search.wrong_place() / stride % shape[axis] / size * size;
    const std::int64_t end = std::min(first + size, shape[axis]);
    if (search.attempt(
            [&](Case& input) { return cut(input, axis, end, shape[axis]) && cut(input, axis, 0, first); }))
      return;
  }
}

// Tries powers of two, and one more: a bug may need just one work tile, yet pass at the lengths in between.
void try_round_lengths(Search& search, int axis) {
  const std::int64_t length = search.focus().x().shape()[axis];
  for (std::int64_t round = 4; round + 1 < length; round *= 2) {
    for (const std::int64_t kept : {round, round + 1}) {
      if (search.attempt([&](Case& input) {
            return axis < input.x().rank() && kept < input.x().shape()[axis] &&
                   cut(input, axis, kept, input.x().shape()[axis]);
          }))
        return;
    }
  }
}

// Flattens x to one row, from which single elements can be removed; a matrix loses only rows and columns.
void join_rows(Search& search) {
  search.attempt([&](Case& input) {
    const auto& scale = input.given(TensorKind::scale);
    if (!scale || !scale->is_one_element() || input.x().count() == 0) return false;
    Shape shape(input.op->min_rank, 1);
    shape.back() = input.x().count();
    if (input.op->has_attribute("axis")) input.attrs.axis = -1;
    input.inputs.x() = reshaped(input.x(), shape);
    return !input.given(TensorKind::index);
  });
}

// Shrinks all dimensions of equal length together. That keeps a square shape square, and keeps the shapes of
// an invalid call mismatched in the same way.
void shrink_equal_dimensions(Search& search) {
  for (int axis = 0; axis < search.focus().x().rank(); ++axis) {
    for (std::int64_t length = 1; length < std::min<std::int64_t>(search.focus().x().shape()[axis], 9);
         ++length) {
      const Shape x_shape = search.focus().x().shape();
      const std::int64_t old_length = x_shape[axis];
      if (is_invalid(search.focus())) {
        search.attempt([&](Case& input) {
          for (auto& tensor : input.inputs.slots) {
            if (!tensor) continue;
            Shape shape = tensor->shape();
            std::ranges::replace(shape, old_length, length);
            tensor = reshaped(*tensor, shape);
          }
          return true;
        });
      } else if (std::ranges::count(x_shape, old_length) > 1) {
        search.attempt([&](Case& input) {
          for (int each = 0; each < static_cast<int>(x_shape.size()); ++each) {
            if (x_shape[each] == old_length && !cut(input, each, length, old_length)) return false;
          }
          return true;
        });
      }
    }
  }
}

void drop_unit_dimensions(Search& search) {
  for (int dim = search.focus().x().rank() - 1; dim >= 0; --dim) {
    search.attempt([&](Case& input) {
      Shape shape = input.x().shape();
      const int rank = input.x().rank();
      if (dim >= rank || shape[dim] != 1) return false;
      const int axis = normalized_axis(input.attrs.axis, rank);
      if (input.op->has_attribute("axis"))
        input.attrs.axis = axis == dim || axis == rank - 1 ? -1 : axis - (dim < axis ? 1 : 0);
      const Granularity granularity = granularity_of(input);
      shape.erase(shape.begin() + dim);
      input.inputs.x() = reshaped(input.x(), shape);
      if (!input.attrs.block || shape.empty()) return true;
      Shape extents(input.attrs.block.extents().begin(), input.attrs.block.extents().end());
      extents.erase(extents.begin() + dim);
      input.attrs.block = Block(extents);
      fit_parameters(input, granularity);
      return true;
    });
  }
}

// Tries the wrong element's scale and offset as the only ones, for the whole tensor.
void make_per_tensor(Search& search) {
  const Mismatch* wrong = search.wrong_element();
  const Operands operands = wrong != nullptr ? wrong->operands : Operands{0, 1, 1};
  search.attempt([&](Case& input) {
    if (!input.given(TensorKind::scale) || input.given(TensorKind::scale)->is_one_element()) return false;
    input.attrs.group_size = 0;
    input.attrs.block = {};
    for (const TensorKind kind : {TensorKind::scale, TensorKind::offset}) {
      if (auto& tensor = input.given(kind)) tensor = filled(*tensor, operands[register_for(kind)]);
    }
    fit_parameters(input, Granularity::tensor);
    return true;
  });
}

// Tries a smaller group_size or block, so that later passes can shorten the rows.
void shrink_blocks(Search& search) {
  for (const std::int64_t size : {1, 2, 3, 4, 8, 16, 32}) {
    search.attempt([&](Case& input) {
      if (input.attrs.group_size <= size) return false;
      input.attrs.group_size = size;
      fit_parameters(input, granularity_of(input));
      return true;
    });
    for (std::size_t axis = 0; axis < search.focus().attrs.block.extents().size(); ++axis) {
      search.attempt([&](Case& input) {
        Shape extents(input.attrs.block.extents().begin(), input.attrs.block.extents().end());
        if (axis >= extents.size() || extents[axis] <= size) return false;
        extents[axis] = size;
        input.attrs.block = Block(extents);
        fit_parameters(input, Granularity::tile);
        return true;
      });
    }
  }
}

// Tries a smaller shape with the part of x that ends with the wrong element or with its row, then with the
// same values.
void try_shape(Search& search, const Shape& shape) {
  const Shape old = search.focus().x().shape();
  if (element_count(shape) >= element_count(old) || shape.size() != old.size()) return;
  const std::int64_t wrong = search.wrong_place();
  for (const std::int64_t last : {wrong, wrong / old.back() * old.back() + old.back() - 1}) {
    const bool kept = search.attempt([&](Case& input) {
      std::int64_t stride = element_count(old);
      for (int axis = 0; axis < std::ssize(old); ++axis) {
        stride /= old[axis];
        const std::int64_t end = std::max(last / stride % old[axis] + 1, shape[axis]);
        if (end > old[axis] || !cut(input, axis, end, old[axis]) || !cut(input, axis, 0, end - shape[axis]))
          return false;
      }
      return true;
    });
    if (kept) return;
  }
  search.attempt([&](Case& input) {
    const Granularity granularity = granularity_of(input);
    input.inputs.x() = reshaped(input.x(), shape);
    fit_parameters(input, granularity);
    return !input.given(TensorKind::index);
  });
}

}  // namespace

void shrink_structure(Search& search) {
  if (!search.shapes().empty() && !is_invalid(search.focus())) {
    for (const Shape& shape : search.shapes()) try_shape(search, shape);
    return make_per_tensor(search);
  }
  if (is_invalid(search.focus())) return shrink_equal_dimensions(search);
  for (int axis = 0; axis < search.focus().x().rank(); ++axis) keep_wrong_slice(search, axis);
  make_per_tensor(search);
  join_rows(search);
  shrink_blocks(search);
  shrink_equal_dimensions(search);
  if (search.focus().given(TensorKind::index)) {
    remove_ranges(
        search, [&] { return search.focus().given(TensorKind::index)->count(); },
        [](Case& input, std::int64_t begin, std::int64_t end) {
          return replace_inputs(input, without_groups(input, begin, end));
        });
  }
  for (int axis = 0; axis < search.focus().x().rank(); ++axis) {
    remove_ranges(
        search, [&] { return search.focus().x().shape()[axis]; },
        [&](Case& input, std::int64_t begin, std::int64_t end) { return cut(input, axis, begin, end); });
    try_round_lengths(search, axis);
  }
  drop_unit_dimensions(search);
}

}  // namespace quantfuzz::harness
