#include "harness/subject/region.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {
namespace {

// A multiple of every page size in use.
constexpr std::int64_t kGranule = std::int64_t{1} << 20;

std::byte* map_or_throw(void* address, std::int64_t size, int protection, int flags, int fd) {
  void* mapped = ::mmap(address, size, protection, flags | MAP_NORESERVE, fd, 0);
  if (mapped == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map memory for a tensor");
  return static_cast<std::byte*>(mapped);
}

}  // namespace

Region::Region(bool kernel_may_write)
    : fd_(::memfd_create("quantfuzz", MFD_CLOEXEC)), kernel_may_write_(kernel_may_write) {
  if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "cannot create shared memory");
}

Region::~Region() {
  unmap();
  ::close(fd_);
}

void Region::reserve(std::int64_t bytes) {
  if (bytes <= capacity_) return;
  const std::int64_t memory = std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  if (bytes > memory / 2)
    throw InputError("a tensor of {} bytes is more than half of this machine's memory", bytes);
  const std::int64_t capacity = (bytes + kGranule - 1) / kGranule * kGranule;
  if (::ftruncate(fd_, capacity) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot grow shared memory");
  map(capacity, /*in_worker=*/false);
}

void Region::map(std::int64_t capacity, bool in_worker) {
  if (capacity == capacity_) return;
  unmap();
  std::byte* fenced =
      map_or_throw(nullptr, capacity + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  // Filling the page table at once is several times faster than a fault for each page.
  kernel_view_ =
      map_or_throw(fenced + kGuardBytes, capacity, kernel_may_write_ ? PROT_READ | PROT_WRITE : PROT_READ,
                   MAP_SHARED | MAP_FIXED | (in_worker ? MAP_POPULATE : 0), fd_);
  harness_view_ = map_or_throw(nullptr, capacity, PROT_READ | PROT_WRITE,
                               MAP_SHARED | (in_worker ? 0 : MAP_POPULATE), fd_);
  capacity_ = capacity;
}

void Region::unmap() {
  if (capacity_ == 0) return;
  ::munmap(harness_view_, capacity_);
  ::munmap(kernel_view_ - kGuardBytes, capacity_ + 2 * kGuardBytes);
  capacity_ = 0;
}

}  // namespace quantfuzz::harness
