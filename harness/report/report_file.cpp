#include "harness/report/report_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "harness/base/file_io.h"
#include "harness/base/input_error.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, int error) {
  throw InputError("cannot write the report '{}': {}", path.string(), std::strerror(error));
}

// Whether to append rather than rename, which would replace a device, a pipe or a redirected /dev/stdout.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored)) || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd";
}

// Every command of a GitHub Actions step adds to this one file.
bool is_step_summary(const fs::path& path) {
  const char* summary = std::getenv("GITHUB_STEP_SUMMARY");
  std::error_code ignored;
  return summary != nullptr && (path == summary || fs::equivalent(path, summary, ignored));
}

}  // namespace

ReportFile::ReportFile(const fs::path& path) : path_(path), stream_(is_stream(path)) {
  std::error_code error;
  if (path.empty()) refuse(path, ENOENT);
  if (!path.has_filename() || fs::is_directory(path, error)) refuse(path, EISDIR);
  if (::access(path.c_str(), W_OK) != 0 && (stream_ || errno != ENOENT)) refuse(path, errno);
  if (stream_) return;
  stream_ = is_step_summary(path);
  path_ = fs::weakly_canonical(fs::absolute(path), error);  // Replace a link's target, not the link.
  if (!error) fs::create_directories(path_.parent_path(), error);
  if (error) refuse(path, error.value());
  // Create a file to prove that it can be done. Its name is as long as that of the atomic write's temporary.
  const fs::path probe =
      path_.parent_path() / fmt::format(".{}.{}.try", path_.filename().string(), ::getpid());
  if (!std::ofstream(probe)) refuse(path, errno);
  fs::remove(probe, error);
}

bool ReportFile::replaces(const fs::path& other) const {
  std::error_code ignored;
  return !stream_ && path_ == fs::weakly_canonical(fs::absolute(other, ignored), ignored);
}

void ReportFile::discard_old() const {
  if (!stream_) ::unlink(path_.c_str());
}

void ReportFile::write(std::string_view contents) const {
  if (!stream_) return write_file_atomically(path_, contents);
  if (!(std::ofstream(path_, std::ios::app) << contents << std::flush)) refuse(path_, errno);
}

}  // namespace quantfuzz::harness
