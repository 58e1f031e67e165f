#include "harness/base/file_io.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {
namespace {

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& path, int error) {
  throw InputError("cannot {} {}: {}", action, path.string(), std::strerror(error));
}

// Closes the descriptor. Returns 0, or the errno of what failed.
int write_and_close(int fd, std::string_view contents, bool sync) {
  if (fd < 0) return errno;
  ssize_t written = 0;
  while (!contents.empty() &&
         (written = TEMP_FAILURE_RETRY(::write(fd, contents.data(), contents.size()))) >= 0)
    contents.remove_prefix(written);
  const int cause = written < 0 || (sync && ::fsync(fd) != 0) ? errno : 0;
  return ::close(fd) != 0 && cause == 0 ? errno : cause;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) fail("read", path, errno);
  // A pipe has no size, so the limit is watched while reading too.
  struct stat status{};
  bool too_long = ::fstat(fd, &status) == 0 && status.st_size > kMaxTextBytes;
  std::string contents;
  if (!too_long) contents.reserve(status.st_size);
  std::array<char, 1 << 16> buffer;
  ssize_t count = 0;
  while (!too_long && (count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()))) > 0) {
    too_long = static_cast<std::int64_t>(contents.size()) + count > kMaxTextBytes;
    if (!too_long) contents.append(buffer.data(), count);
  }
  const int error = errno;
  ::close(fd);
  if (count < 0) fail("read", path, error);
  if (too_long) throw InputError("{}: is longer than the limit of {} bytes", path.string(), kMaxTextBytes);
  return contents;
}

std::string cpu_info(std::string_view field) {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(field) && line.find(": ") != std::string::npos)
      return line.substr(line.find(": ") + 2);
  }
  return "";
}

void write_new_file(const std::filesystem::path& path, std::string_view contents) {
  const int fd = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (const int cause = write_and_close(fd, contents, /*sync=*/false)) fail("write", path, cause);
}

bool make_folders(const std::filesystem::path& folder) {
  std::error_code error;
  const bool made = std::filesystem::create_directories(folder, error);
  if (error) fail("create", folder, error.value());
  return made;
}

void sync_folder(const std::filesystem::path& folder) {
  const int fd = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Some file systems cannot sync a folder, and a folder may be writable but not readable.
  if (const int cause = write_and_close(fd, "", /*sync=*/true); cause == EIO) fail("sync", folder, cause);
}

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  if (path.has_parent_path()) make_folders(path.parent_path());

  // The temporary is hidden and ends in .tmp, so one left by a crash is not read as a case or a report.
  const auto temporary = path.parent_path() / fmt::format(".{}.{}.tmp", path.filename().string(), ::getpid());
  const int fd = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  int cause = write_and_close(fd, contents, /*sync=*/true);
  if (cause == 0 && ::rename(temporary.c_str(), path.c_str()) != 0) cause = errno;
  if (cause == 0) return sync_folder(path.parent_path());
  ::unlink(temporary.c_str());
  fail("write", path, cause);
}

}  // namespace quantfuzz::harness
