#include "harness/case/named_formats.h"

#include <algorithm>
#include <vector>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

std::string_view key_of(std::string_view clause) { return clause.substr(0, clause.find('=')); }

}  // namespace

const NamedFormat* find_named_format(std::string_view word) {
  return find_by(named_formats(), normalized(word), &NamedFormat::name);
}

std::string filter_with(const NamedFormat& format, std::string_view own) {
  const std::vector<std::string_view> own_clauses = split(own, kClauseSeparators);
  std::vector<std::string_view> clauses = split(format.filter, kClauseSeparators);
  std::erase_if(clauses, [&](std::string_view clause) {
    return find_by(own_clauses, key_of(clause), key_of) != nullptr;
  });
  clauses.insert(clauses.end(), own_clauses.begin(), own_clauses.end());
  return joined(clauses, " ");
}

std::string_view setting_of(const NamedFormat& format, std::string_view key) {
  for (const std::string_view clause : split(format.filter, kClauseSeparators)) {
    if (key_of(clause) == key) return clause.substr(key.size() + 1);
  }
  return "";
}

}  // namespace quantfuzz::harness
