// Case files. docs/case-files.md has the format.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "harness/case/case.h"
#include "harness/storage/storage.h"

namespace quantfuzz::harness {

// What a call gave, or should give: outputs or a refusal.
struct Outcome {
  Outputs outputs;
  Reason trap = Reason::ok;
  std::optional<std::int64_t> position;
  std::string dirty_padding;  // What is wrong with the spare bits of an output's layout, if anything.

  bool operator==(const Outcome&) const = default;
};

// How the note of a file from `corpus show` begins.
inline constexpr std::string_view kFuzzerInputNote = "the fuzzer input ";

struct CaseFile {
  Case input;
  std::string note;
  std::optional<Recipe> recipe;
  std::optional<Outcome> expect;
  std::optional<Outcome> outputs;            // A dump: what a kernel produced elsewhere.
  bool sanitize = false;                     // The fault may show only under a sanitizer.
  bool impose_recipe = false;                // A plug-in is held to `recipe`, not to its own.
  std::array<Layout, kSlotCount> layouts{};  // How a dump stored each tensor. Those above are logical.
  // The terms of a filter that a Python kernel's parameters do not show, such as its layout.
  std::string supports;

  bool operator==(const CaseFile&) const = default;
};

// These throw InputError, with the file and the field.
CaseFile read_case_file(const std::filesystem::path& path);
CaseFile parse_case_file(std::string_view text, const std::filesystem::path& folder);
std::string case_file_text(const CaseFile& file);

// The case with its recipe and, unless the outputs are too long to read, the oracle's answer as `expect`.
CaseFile with_expectation(const Case& input, const Recipe& recipe, std::string note);

// The files named, and the .json files at any depth in the folders named, in order.
std::vector<std::filesystem::path> find_case_files(std::span<const std::filesystem::path> paths);

}  // namespace quantfuzz::harness
