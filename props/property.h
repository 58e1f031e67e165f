// RapidCheck properties of a subject.
#pragma once

#include <span>

#include "harness/finding/report.h"
#include "harness/judge/judge.h"

namespace quantfuzz::props {

using namespace harness;

class Trial;

struct Property {
  std::string_view name;
  bool (*applies_to)(const Subject&);
  void (*test)(Trial&);
};

// Properties that compare a kernel with the oracle, through the judge.
std::span<const Property> judged_properties();
// Properties that relate kernel outputs to each other, and so can catch a mistake that the oracle shares.
std::span<const Property> relation_properties();
std::span<const Property> block_properties();

struct PropertyOptions {
  std::uint64_t seed = 1;
  int cases = 300;
  bool shrink = true;
  std::filesystem::path findings_folder;  // If empty, a finding is not saved.
};

struct PropertyResult {
  bool held = false;
  std::string text;                // RapidCheck's: the distribution of the cases, or the counterexample.
  std::optional<Finding> finding;  // Set if a judged property failed.
};

PropertyResult check_property(const Property& property, Judge& judge, const PropertyOptions& options = {});

}  // namespace quantfuzz::props
