#include "harness/campaign/shared_state.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace quantfuzz::harness {

static_assert(kFailureKindCount <= 32 && sizeof(WorkerControl) % alignof(WorkerSlot) == 0);

void InputHistory::push(std::string_view bytes) {
  Entry& entry = entries_[place_of(count_)];
  entry.size = bytes.copy(entry.bytes.data(), entry.bytes.size());
  ++count_;
}

std::vector<std::string> InputHistory::inputs() const {
  std::vector<std::string> all;
  const auto add = [&](std::uint64_t number) {
    const Entry& entry = entries_[place_of(number)];
    all.emplace_back(entry.bytes.data(), std::min(entry.size, entry.bytes.size()));
  };
  if (count_ > kLatest) add(0);
  for (std::uint64_t left = std::min(count_, kLatest); left > 0; --left) add(count_ - left);
  return all;
}

WorkCounts& WorkCounts::operator+=(const WorkCounts& other) {
  cases += other.cases;
  elements += other.elements;
  declines += other.declines;
  std::transform(reach.begin(), reach.end(), other.reach.begin(), reach.begin(), std::plus());
  tiling_keys += other.tiling_keys;
  return *this;
}

SharedState SharedState::create(std::size_t slots) {
  const int descriptor = ::memfd_create("quantfuzz-campaign", MFD_CLOEXEC);
  if (descriptor < 0 ||
      ::ftruncate(descriptor, static_cast<off_t>(sizeof(WorkerControl) + slots * sizeof(WorkerSlot))) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot create memory to share with the workers");
  return SharedState(descriptor);
}

SharedState::SharedState(int descriptor)
    : descriptor_(descriptor),
      size_(::lseek(descriptor, 0, SEEK_END)),
      memory_(::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {
  if (memory_ == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map the campaign's memory");
}

SharedState::~SharedState() {
  ::munmap(memory_, size_);
  ::close(descriptor_);
}

std::span<WorkerSlot> SharedState::slots() const {
  return {reinterpret_cast<WorkerSlot*>(&control() + 1),
          (size_ - sizeof(WorkerControl)) / sizeof(WorkerSlot)};
}

}  // namespace quantfuzz::harness
