#pragma once

#include <filesystem>
#include <string_view>

namespace quantfuzz::harness {

// Where one report goes: a file that is replaced atomically, or a stream such as /dev/stdout.
class ReportFile {
 public:
  // Creates the parent folders, and throws InputError now if writing is bound to fail later.
  explicit ReportFile(const std::filesystem::path& path);

  // Removes an earlier run's report, which must not pass for this run's if this one is killed or cannot
  // write.
  void discard_old() const;
  void write(std::string_view contents) const;  // Throws InputError.
  // Whether writing the report would replace that file.
  [[nodiscard]] bool replaces(const std::filesystem::path& other) const;

 private:
  std::filesystem::path path_;
  bool stream_;
};

}  // namespace quantfuzz::harness
