// `identify`: which recipe does this kernel follow?
#pragma once

#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

struct Identification {
  enum class Fit : std::uint8_t {
    exact,     // The recipe explains everything that it specifies.
    ordinary,  // It explains the values of ordinary data. The findings say where the kernel departs from it.
    none,      // No recipe fits. `recipe` is the nearest, and the findings show where it fails.
  };
  // A choice, and the values of it that explain the kernel equally well.
  struct OpenChoice {
    std::string name;
    std::vector<std::string> values;
  };

  std::string op;
  std::string kernel;
  Fit fit = Fit::none;
  Recipe recipe;                         // A preset, or named "custom".
  Recipe base;                           // The preset that is nearest or equal to `recipe`.
  std::vector<std::string> equivalent;   // Other presets that fit every supported case equally well.
  std::vector<std::string> differences;  // From the base, in words.
  std::vector<std::string> settled;      // Every choice that the evidence settles, in words.
  std::vector<OpenChoice> open;
  std::vector<std::string> unchecked;  // What the recipe does not fix, in words.
  std::string confined_to;             // With no fit: what all failing ordinary cases share, as "x=float16".
  std::string wider_fit;               // With no fit: what fits in a later version of the contract.
  int version = 1;                     // Of the contract.
  std::int64_t probes = 0;
  std::int64_t fresh_cases = 0;
  std::filesystem::path file;  // Where the recipe was saved.
};

struct IdentifyOptions {
  RunOptions run;
  std::uint64_t seed = 1;
  std::filesystem::path recipe_file;  // If not empty, a recipe that fits is saved here.
};

// The subject's own recipe plays no part. Adds the confirming run and its findings to the report. Gives
// nothing, and says why in the report, if the kernel answered no case or the run was interrupted.
std::optional<Identification> identify(Subject subject, const IdentifyOptions& options, Report& report);

// Writes the recipe, if one fits, and notes the file in `found`. A failure is an error in the report.
void save_recipe(Identification& found, const std::filesystem::path& file, Report& report);

// "recipe onnx", or "no recipe fits; the nearest is torch".
std::string identification_headline(const Identification& identification);
std::string identification_text(const Identification& identification);
// The report's JSON, with `recipes` added.
std::string identifications_json(std::span<const Identification> identifications, const Report& report);

}  // namespace quantfuzz::harness
