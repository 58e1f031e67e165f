// What several formats say in the same words. None of it is escaped.
#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

using Table = std::vector<std::vector<std::string>>;  // The first row holds the headings.

// "passed", "2 findings", "error" or "interrupted": the exit status in words.
std::string verdict_words(const Report& report);
std::string counted(std::int64_t count, std::string_view noun);  // "1 finding", "1,204 cases"
std::string with_commas(std::int64_t number);

// The seed, then the report's own facts.
std::vector<std::pair<std::string, std::string>> all_facts(const Report& report);

// A row for each summary.
Table summary_table(const Report& report);
// Whether all but the heading is numbers, which line up on the right.
bool is_numeric(const Table& table, std::size_t column);

// Why a pass may prove less than it seems to, a sentence each.
std::vector<std::string> caveats(const Summary& summary);
// The coverage features that the kernel claims and that no case reached, each as "group=name".
std::vector<std::string> not_reached(const Summary& summary);
// One line on the share of the directed cases that ran, and what was never judged. It may be empty.
std::string extent_text(const Summary& summary);

}  // namespace quantfuzz::harness
