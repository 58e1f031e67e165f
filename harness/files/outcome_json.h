// The "expect" and "outputs" of a case file.
#pragma once

#include "harness/files/dump_file.h"
#include "harness/files/tensor_json.h"

namespace quantfuzz::harness {

Outcome read_expect(const JsonField& field, const Case& input, const FileContext& files);
// Fills in the rest of a dump whose input has been read.
void read_outputs(const JsonField& field, const FileContext& files, Dump& dump);
Json outcome_to_json(const Outcome& outcome, const Operator& op);

// Parses a status file: "ok", "unsupported", "refused", or a reason and perhaps a position.
void read_status(std::string_view text, Dump& dump);

}  // namespace quantfuzz::harness
