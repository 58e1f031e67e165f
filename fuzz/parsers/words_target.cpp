// The small readers: dtypes, shapes and status files.
#include "fuzz/parsers/parser_target.h"
#include "harness/case/spelling.h"
#include "harness/files/outcome_json.h"

void quantfuzz::harness::try_parser(std::string_view bytes) {
  if (const auto dtype = unless_refused([&] { return parse_dtype(bytes); }))
    require(parse_dtype(name(*dtype)) == *dtype, "a dtype's name reads back the same");
  if (const auto shape = unless_refused([&] { return parse_shape(bytes); }))
    require(parse_shape(shape_text(*shape)) == *shape, "a shape's text reads back the same");
  unless_refused([&] {
    Dump dump;
    read_status(bytes, dump);
    require(!(dump.unsupported && dump.file.outputs), "a status means one thing");
    return dump;
  });
}
