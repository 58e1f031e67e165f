// The state of one core: its local memory, with the record of who touched each block, and its queues and
// flags.
#pragma once

#include <array>
#include <vector>

#include "ascendc/model/numbers.h"
#include "ascendc/model/rules.h"

namespace quantfuzz::ascend::model {

inline constexpr int kPipeCount = 4;
inline constexpr int kEventCount = 8;
inline constexpr std::uint8_t kUnsetByte = 0xCD;  // What memory holds before anything writes it.

// For each pipe, the latest of its steps that is known to be finished. A step ends at each flag that it sets.
using Clock = std::array<std::uint32_t, kPipeCount>;

struct Buffer {
  enum class State : std::uint8_t { held, idle, queued };
  std::int64_t begin, end;
  int queue = 0;  // 0 for a TBuf, which is always held.
  State state = State::held;
  bool raw = false;  // The kernel has a plain pointer to it, so its writes cannot be followed.
  Site taken{};
  Pipe waiter{};  // The pipe that waits for `handed_over` when the buffer is next taken.
  Clock handed_over{};
};

struct Queue {
  int first, count, depth;
  Pipe producer, consumer;
  int next = 0;  // Where the search for an idle buffer starts.
  std::vector<Local> queued;
};

struct Flag {
  std::vector<Clock> pending;
  bool reserved = false;
};

// Checked bytes of local memory, and which of their bits are undefined.
struct Bytes {
  std::uint8_t* data;
  std::uint8_t* undefined;
  Bytes operator+(std::int64_t offset) const { return {data + offset, undefined + offset}; }
};

inline void copy_bytes(Bytes to, Bytes from, std::int64_t count) {
  std::memmove(to.data, from.data, count);
  std::memmove(to.undefined, from.undefined, count);
}

inline bool any_set(const std::uint8_t* bytes, std::int64_t count) {
  std::uint8_t all = 0;
  for (std::int64_t i = 0; i < count; ++i) all |= bytes[i];
  return all != 0;
}

// Whether the mask has every lane on, and none of them undefined. Most masks do, which saves a pass.
inline bool all_on(const Mask& mask, int lane_bytes) {
  constexpr std::uint64_t kFirstBytes[] = {0x0101010101010101, 0x0001000100010001, 0x0000000100000001, 1};
  const std::uint64_t on = kFirstBytes[__builtin_ctz(lane_bytes)];
  std::uint64_t differs = 0;
  for (int i = 0; i < kVectorBytes / 8; ++i) differs |= element<std::uint64_t>(mask.bits, i) ^ on;
  return (differs & on * 0xFF) == 0;
}

class Core {
 public:
  Core();
  void start(int core_index, int chip);

  // Each checks bounds, queue state and waits, and records the access.
  Bytes read(Pipe pipe, Local tensor, std::int64_t offset, std::int64_t bytes, Site at) {
    return access(pipe, false, tensor, offset, bytes, at);
  }
  Bytes write(Pipe pipe, Local tensor, std::int64_t offset, std::int64_t bytes, Site at) {
    return access(pipe, true, tensor, offset, bytes, at);
  }
  // The rest of the buffer that a pointer lies in. Its `buffer` is negative if it lies in none.
  Local tensor_at(const void* pointer, Site at);
  std::uint8_t* expose(Local tensor);

  Clock signal(Pipe from);
  void await(Pipe to, const Clock& clock);
  void finish_all_pipes();
  void check_no_leak() const;
  [[nodiscard]] bool saturates(Type result, Saturation asked = Saturation::off) const;
  [[nodiscard]] bool has_registers() const { return arch >= 3000; }

  int index = 0;
  int arch = 0;
  std::int64_t capacity = 0;
  Pool pool;
  int pool_buffers = 0;
  std::uint64_t control = 0;
  void* pipe_object = nullptr;
  Modes modes;
  struct Sum {
    std::uint64_t bits = 0;
    bool undefined = true;
  } last_sum;
  std::vector<Buffer> buffers;
  std::size_t first_live_buffer = 0;  // Those before it were given up by TPipe::Reset.
  std::vector<Queue> queues;
  Flag flags[kPipeCount][kPipeCount][kEventCount];

 private:
  // The last accesses to 32 bytes, as steps of their pipes. Only V and MTE3 read after their issue.
  struct Block {
    std::uint32_t written = 0, read_by_vector = 0, read_by_copy = 0;
    std::uint32_t writer : 2 = 0;
    std::uint32_t line : 30 = 0;  // Of the write.
  };

  Bytes access(Pipe pipe, bool writes, Local tensor, std::int64_t offset, std::int64_t bytes, Site at);
  void order(Pipe pipe, bool writes, std::int64_t begin, std::int64_t end, Site at);

  std::vector<std::uint8_t> data_, undefined_;
  std::vector<Block> blocks_;
  std::int64_t dirty_ = 0;  // Only this much of the memory has to be reset for the next core.
  std::array<Clock, kPipeCount> clocks_{};
  Clock steps_{};
};

// The core whose turn it is. Outside a launch this aborts with a message.
Core& core();
void set_core(Core* running);

void require_aligned(std::int64_t address, int alignment, Site at);
void require_range(const char* field, std::int64_t value, std::int64_t lowest, std::int64_t highest, Site at);
// Fails by name if `modelled`, the result of apply() or fold(), is false.
void require_operation(bool modelled, Type type, Site at);
void require_cast(Type to, Type from, Round round, Site at);
// Marks each element of the result undefined if any bit of its operands is.
void spread_undefined(Type type, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b, int count);
// The same, where the result's old value counts as an operand if `op` reads it.
void spread_undefined(Op op, Type type, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b,
                      int count);
void spread_undefined(Type to_type, std::uint8_t* to, Type from_type, const std::uint8_t* from, int count);

}  // namespace quantfuzz::ascend::model
