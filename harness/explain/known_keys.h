// What a user may name as known: a finding's key, OP/KIND or OP/KIND@KERNEL, or one cause of wrong elements,
// OP/CAUSE.
#pragma once

#include <set>

#include "harness/judge/compare.h"

namespace quantfuzz::harness {

bool is_finding_key(std::string_view word);
bool is_cause_key(std::string_view word);

// Gives each wrong element that one of these causes predicts a kind named after it, so that those elements
// make a finding of their own, whose key is the cause's. Null if no key is a cause's.
KnownCause known_causes(const std::set<std::string>& keys);

}  // namespace quantfuzz::harness
