// An Identification as text and as JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/files/json_field.h"
#include "harness/files/recipe_file.h"
#include "harness/identify/identify.h"
#include "harness/identify/words.h"
#include "harness/report/formats.h"

namespace quantfuzz::harness {
namespace {

using Fit = Identification::Fit;

Json identification_json(const Identification& found) {
  constexpr std::array kFitNames = {"exact", "ordinary", "none"};
  Json json = {{"op", found.op},
               {"kernel", found.kernel},
               {"fit", kFitNames[static_cast<std::size_t>(found.fit)]},
               {"name", found.fit == Fit::none ? Json() : Json(found.recipe.name)},
               {"recipe", recipe_to_json(found.recipe, found.version)},
               {"nearest", found.base.name},
               {"differences", found.differences},
               {"equivalent", found.equivalent},
               {"habits", found.settled},
               {"open", Json::object()},
               {"unchecked", found.unchecked},
               {"probes", found.probes},
               {"fresh_cases", found.fresh_cases}};
  for (const Identification::OpenChoice& open : found.open) json["open"][open.name] = open.values;
  if (!found.confined_to.empty()) json["confined_to"] = found.confined_to;
  if (!found.wider_fit.empty()) json["wider_fit"] = found.wider_fit;
  if (found.fit != Fit::none && found.differences.empty()) json["source"] = source_of(found.base.name);
  if (!found.file.empty()) json["file"] = found.file.string();
  return json;
}

}  // namespace

std::string identification_headline(const Identification& found) {
  return fmt::format("{} {}{}", found.fit == Fit::none ? "no recipe fits; the nearest is" : "recipe",
                     recipe_argument(found.recipe, found.base),
                     found.fit == Fit::ordinary ? ", except where the findings show" : "");
}

std::string identification_text(const Identification& found) {
  std::string text = fmt::format("{} ({}): {}\n", found.op, found.kernel, identification_headline(found));
  const auto line = [&](std::string_view label, const std::vector<std::string>& items,
                        std::string_view separator) {
    if (!items.empty()) text += fmt::format("  {} {}\n", label, fmt::join(items, separator));
  };
  line(fmt::format("unlike {}, it", found.base.name), found.differences, "; ");
  if (found.fit == Fit::none) {
    if (!found.confined_to.empty()) line("every ordinary case that it fails has", {found.confined_to}, "");
    if (!found.wider_fit.empty()) line("on ordinary data it fits only", {found.wider_fit}, "");
    return text;
  }
  if (found.differences.empty() && found.version > 1)
    line("this is", {std::string(source_of(found.base.name))}, "");
  line("equivalent on all that the kernel supports:", found.equivalent, ", ");
  line("the kernel", found.settled, ";\n    ");
  std::vector<std::string> open;
  open.reserve(found.open.size());
  for (const Identification::OpenChoice& choice : found.open)
    open.push_back(fmt::format("{} {}", choice.name, fmt::join(choice.values, " or ")));
  line("no input told apart:", open, "; ");
  line("the recipe leaves unchecked:", found.unchecked, "; ");
  return text + fmt::format("  chosen on {} cases, {} {} fresh ones{}\n", found.probes,
                            found.fit == Fit::exact ? "confirmed on" : "then held to", found.fresh_cases,
                            found.file.empty() ? "" : "; saved to " + found.file.string());
}

std::string identifications_json(std::span<const Identification> identifications, const Report& report) {
  Json json = Json::parse(report_json(report));
  json["recipes"] = Json::array();
  for (const Identification& found : identifications) json["recipes"].push_back(identification_json(found));
  return format_json(json);
}

}  // namespace quantfuzz::harness
