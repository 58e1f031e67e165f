// All operators, in every version of the contract.
//
// A *version* is what one release added to the contract: operators, dtypes, inputs, attributes and their
// values. It is also the `format` of case files and fuzzer inputs. A released definition never changes; a
// later version that widens an operator adds another definition of it. Lookups give the first one, so a
// caller gets anything newer only by asking for it through Operator::in_version.
#pragma once

#include <deque>

#include "oracle/operator.h"

namespace quantfuzz::oracle {

// The first definition of each operator, indexed by Operator::number.
const std::deque<Operator>& operators();
const Operator* find_operator(std::string_view name);

// Adds an operator, or a later version of one. Call it before anything else uses the oracle. Throws
// std::logic_error, with the cause, if the definition is malformed.
void add_operator(Operator op);

int latest_version();
// The first version that has an input or an attribute of that name.
int first_version_with(std::string_view input_or_attribute);
// The first version that has the call's operator, and every dtype, input and attribute value in the call.
int version_needed(const Call& call);

// A tensor that some operator has.
struct Slot {
  std::size_t index;
  std::string name;        // The tensor's name, with "y_" before an output other than y, as in "y_scale".
  const TensorSpec* spec;  // In the first operator that has it.
  int version;
};
// Sorted by Slot::index.
const std::vector<Slot>& all_slots();
const Slot* find_slot(std::size_t index);
inline const std::string& slot_name(std::size_t index) { return find_slot(index)->name; }

}  // namespace quantfuzz::oracle
