// Directed families that aim at validation.
#include <set>

#include "harness/generate/directed.h"
#include "harness/generate/faults.h"

namespace quantfuzz::harness {
namespace {

using Injection = std::pair<GroupFault, std::int64_t>;

// Adds a case for each dtype of group_index. The entries rise strictly, so only injected faults trap.
void add_group_faults(Family& family, const Space& space, std::int64_t groups,
                      const std::vector<Injection>& injections, Random& random, std::int64_t width = 2) {
  for (const DType dtype : space.op().given(TensorKind::index)->dtypes) {
    CaseSpec spec = space.draw({groups + 1, width}, random);
    space.use_groups(spec, dtype, random);
    for (std::int64_t i = 0; i < groups; ++i) spec.group_ends.push_back(i + 2);
    spec.cores = random.pick({1, 1, 3});
    family.push_back({spec, [injections](Case& input, Random& values) {
                        for (const auto& [fault, position] : injections)
                          inject_group_fault(input, fault, position, values);
                      }});
  }
}

void add_group_traps(Family& family, const Space& space, Random& random) {
  constexpr GroupFault kEntryFaults[] = {GroupFault::negative, GroupFault::exceeds_rows,
                                         GroupFault::decreasing, GroupFault::wraps_to_valid};
  for (const GroupFault fault : kEntryFaults) {
    for (std::int64_t groups = 1; groups <= 3; ++groups) {
      for (std::int64_t position = 0; position < groups; ++position)
        add_group_faults(family, space, groups, {{fault, position}}, random);
    }
    for (const std::int64_t seam : {8, 16, 64, 128, 256, 384, 512}) {
      for (const std::int64_t position : {seam - 1, seam, seam + 1}) {
        add_group_faults(family, space, position + random.pick({1, 2, 2, 9}), {{fault, position}}, random);
      }
    }
    // Two faults: which is reported depends on the order of the rules, and on the batch.
    for (const GroupFault second : kEntryFaults) {
      for (const auto& [first_at, second_at] : {std::pair{1, 3}, {100, 200}, {255, 257}}) {
        add_group_faults(family, space, second_at + 3, {{fault, first_at}, {second, second_at}}, random);
      }
    }
    add_group_faults(family, space, 4, {{GroupFault::last_too_small, 0}, {fault, 1}}, random);
    add_group_faults(family, space, 3, {{fault, 1}}, random, /*width=*/0);
  }
  for (const std::int64_t groups : {1, 2, 5, 128, 129, 256, 257})
    add_group_faults(family, space, groups, {{GroupFault::last_too_small, 0}}, random);
  for (const std::int64_t width : {0, 2, 70})
    add_group_faults(family, space, 2, {{GroupFault::no_groups, 0}}, random, width);
  for (const GroupFault fault : {GroupFault::negative, GroupFault::exceeds_rows, GroupFault::no_groups}) {
    family.push_back({space.draw({0, 4}, random),
                      [fault](Case& input, Random& values) { inject_group_fault(input, fault, 0, values); }});
  }
}

// Both sides of each limit that the device asserts.
void add_device_asserts(Family& family, const Space& space, Random& random) {
  for (const DType x_dtype : space.op().given(TensorKind::data)->dtypes) {
    std::vector<Signature> signatures = space.signatures();
    std::erase_if(signatures, [&](const Signature& each) {
      return each.x_dtype() != x_dtype || !each.attrs.device_asserts;
    });
    if (signatures.empty()) continue;
    for (const Granularity granularity : space.granularities()) {
      for (const Shape& shape : {Shape{2, 16}, Shape{3, 16}, Shape{1, 2}, Shape{3, 1}, Shape{3, 30},
                                 Shape{3, 31}, Shape{3, 32}, Shape{0, 16}}) {
        for (const int axis : {0, 1}) {
          CaseSpec spec = space.draw(shape, random);
          spec.signature = random.pick(signatures);
          spec.granularity = granularity;
          spec.axis = random.one_in(2) ? axis : axis - 2;
          spec.group_size = random.pick({1, 16, 31, 32, 33, 48, 64, 96});
          family.push_back({spec});
        }
      }
    }
  }
}

std::set<std::int64_t> values_among(const std::vector<Signature>& signatures, const FilterKey& key) {
  std::set<std::int64_t> values;
  for (const Signature& signature : signatures) values.insert(*signature.value_of(key));
  return values;
}

}  // namespace

Family traps(const Space& space, Random& random) {
  Family family;
  if (space.op().has_attribute("device_asserts")) add_device_asserts(family, space, random);
  if (!space.takes_invalid()) return family;
  if (space.has_groups()) add_group_traps(family, space, random);
  return family;
}

// Every single edit that makes a valid call invalid, in every tiling.
Family invalid_arguments(const Space& space, Random& random) {
  Family family;
  if (!space.takes_invalid()) return family;
  for (const ArgumentEdit& edit : argument_edits(space.op())) {
    std::vector<CaseSpec> bases = each_tiling(space, {3, random.pick({4, 6, 34})}, random);
    // An empty x must not excuse a wrong argument.
    if (random.one_in(2)) bases.push_back(traceable_case(space, {0, 4}, random));
    for (CaseSpec& base : bases) {
      base.group_size = 2;
      family.push_back({base, [edit](Case& input, Random&) { apply_if_invalid(input, edit); }});
    }
  }
  return family;
}

// Two settings that are each legal, but never together, such as an e8m0 scale with a global scale.
Family invalid_pairs(const Space& space, Random& random) {
  Family family;
  if (!space.takes_invalid()) return family;
  std::vector<std::pair<const FilterKey*, std::set<std::int64_t>>> legal_values;
  for (const FilterKey& key : filter_keys()) {
    if (key.applies_to(space.op()) && space.signatures().front().value_of(key))
      legal_values.emplace_back(&key, values_among(space.signatures(), key));
  }
  for (const auto& [kept, unused] : legal_values) {
    const FilterKey& kept_key = *kept;
    for (const auto& [kept_value, signatures] :
         grouped_by(space, [&](const Signature& each) { return each.value_of(kept_key); })) {
      for (const auto& [changed, values] : legal_values) {
        if (changed == kept) continue;
        const std::set<std::int64_t> together = values_among(signatures, *changed);
        for (const std::int64_t value : values) {
          // Twice, since the other settings of one base may break a second rule.
          for (int tries = 0; tries < 2 && !together.contains(value); ++tries) {
            family.push_back(
                {traceable_case(space, {2, 32}, random, signatures),
                 [edit = setting(*changed, value)](Case& input, Random&) { apply_if_invalid(input, edit); }});
          }
        }
      }
    }
  }
  return family;
}

}  // namespace quantfuzz::harness
