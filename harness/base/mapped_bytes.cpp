#include "harness/base/mapped_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "harness/base/file_io.h"
#include "harness/base/input_error.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxBytesRead = std::size_t{1} << 20;
constexpr std::size_t kMaxScratchOnHeap = std::size_t{4} << 20;

// Closes the descriptor; -1 gives anonymous memory. Null on failure, with errno set.
std::shared_ptr<char> map_descriptor(int fd, std::size_t size, int protection) {
  void* mapped = ::mmap(nullptr, size, protection, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
  const int error = errno;
  ::close(fd);
  errno = error;
  if (mapped == MAP_FAILED) return nullptr;
  return {static_cast<char*>(mapped), [size](char* first) { ::munmap(first, size); }};
}

std::shared_ptr<char> map_scratch_file(const fs::path& folder, std::size_t size) {
  std::string path = folder / "quantfuzz-XXXXXX";
  const int fd = ::mkostemp(path.data(), O_CLOEXEC);
  if (fd < 0) return nullptr;
  ::unlink(path.c_str());
  // Allocate the disk space now, so a full disk gives an error here and not a SIGBUS on a later write.
  const int error = ::posix_fallocate(fd, 0, static_cast<off_t>(size));
  if (error == 0) return map_descriptor(fd, size, PROT_READ | PROT_WRITE);
  ::close(fd);
  errno = error;
  return nullptr;
}

}  // namespace

SharedBytes map_file(const fs::path& path) {
  const auto failure = [&](std::string_view cause) {
    return InputError("cannot read {}: {}", path.string(), cause);
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!error && !fs::is_regular_file(status)) throw failure("not a regular file");
  const std::size_t size = fs::file_size(path, error);
  if (error) throw failure(error.message());
  if (size <= kMaxBytesRead) {
    const auto contents = std::make_shared<const std::string>(read_file(path));
    return {contents, *contents};
  }
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const std::shared_ptr<char> mapped = fd < 0 ? nullptr : map_descriptor(fd, size, PROT_READ);
  if (!mapped) throw failure(std::strerror(errno));
  return {mapped, {mapped.get(), size}};
}

std::shared_ptr<char> shared_memory(std::size_t size) {
  if (auto mapped = map_descriptor(-1, size, PROT_READ | PROT_WRITE)) return mapped;
  throw InputError("cannot map {} bytes: {}", size, std::strerror(errno));
}

std::shared_ptr<char> scratch_bytes(std::size_t size) {
  if (size <= kMaxScratchOnHeap) {
    const auto block = std::make_shared<std::string>(size, '\0');
    return {block, block->data()};
  }
  // /tmp comes last, as it is often in memory.
  const char* chosen = std::getenv("TMPDIR");
  const fs::path folder =
      chosen != nullptr && *chosen != '\0' ? chosen : (::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp");
  if (auto mapped = map_scratch_file(folder, size)) return mapped;
  throw InputError("converting it needs {} bytes in {} (set TMPDIR to use another folder): {}", size,
                   folder.string(), std::strerror(errno));
}

}  // namespace quantfuzz::harness
