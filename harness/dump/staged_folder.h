#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {

// Adds files to a folder without overwriting other contents. New files are written to a hidden subfolder,
// moved into place by commit(), and deleted if commit() is never called. Failures throw InputError.
class StagedFolder {
 public:
  // The folder has a file that belongs to other cases.
  struct Clash : InputError {
    using InputError::InputError;
  };

  explicit StagedFolder(std::filesystem::path folder);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  // If the file already exists, it must have exactly these contents.
  void add(const std::string& name, std::string_view contents);
  // If the file already exists, the old or new contents must be a prefix of the other. The longer is kept.
  void add_or_extend(const std::string& name, std::string_view contents);
  [[nodiscard]] bool had(const std::string& name) const;
  void require_absent(const std::string& name) const;
  // Files appear in the order in which they were added.
  void commit();

 private:
  void stage(const std::string& name, std::string_view contents);
  [[noreturn]] void refuse(const std::string& name) const;

  std::filesystem::path folder_;
  std::filesystem::path stage_;
  int lock_ = -1;
  bool made_folder_ = false;
  std::vector<std::string> names_;
};

}  // namespace quantfuzz::harness
