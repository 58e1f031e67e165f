
#include "harness/case/edit.h"
#include "harness/shrink/search.h"

namespace quantfuzz::harness {
namespace {

// Tries the values in order, up to the one that the field has.
template <class Field, class Values>
void try_simpler(Search& search, const Field& field, const Values& values) {
  for (const auto value : values) {
    Case current = search.focus();
    if (field(current) == value) return;
    const bool kept = search.attempt([&](Case& input) {
      field(input) = value;
      return true;
    });
    if (kept) return;
  }
}

void shrink_execution(Search& search) {
  try_simpler(search, [](Case& input) -> auto& { return input.cores; }, std::array{1, 2, 3, 4});
  try_simpler(
      search, [](Case& input) -> auto& { return input.tile_columns; },
      std::array<std::int64_t, 6>{0, 1, 2, 4, 8, 16});
  try_simpler(search, [](Case& input) -> auto& { return input.placement; }, std::array{Placement{}});
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    try_simpler(
        search, [=](Case& input) -> auto& { return input.placement.gaps[slot]; },
        std::array<std::uint8_t, 2>{0, 1});
    try_simpler(
        search, [=](Case& input) -> auto& { return input.placement.views[slot]; },
        std::array{View{}, View{1}, View{8}});
  }
}

void shrink_attributes(Search& search) {
  for (const std::string_view attribute_name : search.focus().op->attributes) {
    const Attribute& attribute = *find_attribute(attribute_name);
    search.attempt([&](Case& input) {
      attribute.set(input.attrs, attribute.get(Attrs{}));
      return true;
    });
  }
  try_simpler(
      search, [](Case& input) -> auto& { return input.attrs.y_dtype; }, search.focus().op->y().dtypes);
}

void shrink_dtypes(Search& search, const TensorSpec& spec) {
  for (const DType simpler : spec.dtypes) {
    if (!search.focus().inputs[spec] || search.focus().inputs[spec]->dtype() == simpler) return;
    const DType dtype = search.focus().inputs[spec]->dtype();
    // Alone, or with the inputs that may have to share its dtype.
    for (const bool together : {false, true}) {
      const bool kept = search.attempt([&](Case& input) {
        for (const TensorSpec& each : input.op->inputs) {
          auto& tensor = input.inputs[each];
          if (tensor && (&each == &spec || (together && tensor->dtype() == dtype)))
            tensor = converted(*tensor, simpler);
        }
        return true;
      });
      if (kept) return;
    }
  }
}

}  // namespace

void shrink_settings(Search& search) {
  shrink_execution(search);
  for (const TensorSpec& spec : search.focus().op->inputs) {
    if (spec.optional) {
      // Alone, or with the group_index that only it needs.
      for (const bool with_index : {false, true}) {
        search.attempt([&](Case& input) {
          input.inputs[spec].reset();
          if (with_index) input.given(TensorKind::index).reset();
          return true;
        });
      }
    }
    shrink_dtypes(search, spec);
  }
  shrink_attributes(search);
}

}  // namespace quantfuzz::harness
