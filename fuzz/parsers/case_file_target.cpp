#include "fuzz/parsers/parser_target.h"
#include "harness/files/dump_file.h"

void quantfuzz::harness::try_parser(std::string_view bytes) {
  // No folder is given, so the fuzzed text cannot make the parser open a file.
  const auto dump = unless_refused([&] { return parse_dump(bytes, {}); });
  if (!dump) return;
  const std::string text = case_file_text(dump->file);
  require(parse_dump(text, {}).file == dump->file, "a case that is written reads back the same");
}
