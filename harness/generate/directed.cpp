#include "harness/generate/directed.h"

#include <algorithm>

namespace quantfuzz::harness {

std::vector<DirectedCase> directed_cases(const Space& space, Sizes sizes) {
  if (space.empty()) return {};
  std::vector makers = {every_signature, every_boundary, critical_values_everywhere,
                        lengths,         odd_shapes,     executions,
                        groups,          traps};
  if (sizes >= Sizes::large) makers.push_back(large_shapes);

  std::vector<Family> families;
  std::vector<std::pair<double, DirectedCase*>> turns;
  families.reserve(makers.size());
  for (const auto make : makers) {
    Random random(families.size());
    Family& family = families.emplace_back(make(space, random));
    random.shuffle(family);
    for (std::size_t i = 0; i < family.size(); ++i) {
      turns.emplace_back((static_cast<double>(i) + 0.5) / static_cast<double>(family.size()), &family[i]);
    }
  }
  std::stable_sort(turns.begin(), turns.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<DirectedCase> cases;
  cases.reserve(turns.size());
  for (const auto& turn : turns) cases.push_back(std::move(*turn.second));
  if (sizes == Sizes::huge) {
    Random random(families.size());
    for (DirectedCase& each : huge_shapes(space, random)) cases.push_back(std::move(each));
  }
  return cases;
}

}  // namespace quantfuzz::harness
