#include "harness/base/file_io.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {
namespace {

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& path, int error) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(error)));
}

bool write_all(int fd, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = ::write(fd, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(written);
  }
  return true;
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
  while (!too_long &&
         ((count = ::read(fd, buffer.data(), buffer.size())) > 0 || (count < 0 && errno == EINTR))) {
    too_long = static_cast<std::int64_t>(contents.size()) + count > kMaxTextBytes;
    if (count > 0 && !too_long) contents.append(buffer.data(), count);
  }
  const int error = errno;
  ::close(fd);
  if (count < 0) fail("read", path, error);
  if (too_long)
    throw InputError(fmt::format("{}: is longer than the limit of {} bytes", path.string(), kMaxTextBytes));
  return contents;
}

void write_new_file(const std::filesystem::path& path, std::string_view contents) {
  const int fd = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd < 0) fail("write", path, errno);
  int cause = write_all(fd, contents) ? 0 : errno;
  if (::close(fd) != 0 && cause == 0) cause = errno;
  if (cause != 0) fail("write", path, cause);
}

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) fail("create", path.parent_path(), error.value());

  // A hidden name with another extension, so that nothing takes a leftover for the real thing.
  const auto temporary = path.parent_path() / fmt::format(".{}.{}.tmp", path.filename().string(), ::getpid());
  const int fd = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (fd < 0) fail("write", path, errno);
  int cause = write_all(fd, contents) && ::fsync(fd) == 0 ? 0 : errno;
  if (::close(fd) != 0 && cause == 0) cause = errno;
  if (cause == 0 && ::rename(temporary.c_str(), path.c_str()) != 0) cause = errno;
  if (cause == 0) return;
  ::unlink(temporary.c_str());
  fail("write", path, cause);
}

}  // namespace quantfuzz::harness
