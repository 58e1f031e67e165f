#include "ascendc/model/core.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "quantfuzz/ascend.h"

namespace quantfuzz::ascend::model {
namespace {

constexpr std::int64_t kMaxLocalBytes = 256 << 10;
constexpr const char* kPipeNames[] = {"S", "V", "MTE2", "MTE3"};
constexpr int kScalar = 0, kVector = 1, kCopyOut = 3;

Core* running_core = nullptr;

}  // namespace

Core& core() {
  if (running_core == nullptr) {
    std::fputs("Ascend C was called outside quantfuzz::ascend::launch\n", stderr);
    std::abort();
  }
  return *running_core;
}

void set_core(Core* running) { running_core = running; }

Core::Core()
    : data_(kMaxLocalBytes, kUnsetByte),
      undefined_(kMaxLocalBytes, 0xFF),
      blocks_(kMaxLocalBytes / kBlockBytes) {}

void Core::start(int core_index, int chip) {
  index = core_index;
  arch = chip;
  capacity = local_memory_bytes(chip);
  pool = {0, 0, capacity};
  pool_buffers = 0;
  last_sum = {};
  control = std::uint64_t{1} << 60;
  pipe_object = nullptr;
  modes = {};
  buffers.clear();
  first_live_buffer = 0;
  queues.clear();
  for (auto& from : flags) {
    for (auto& to : from) {
      for (Flag& flag : to) flag.pending.clear(), flag.reserved = false;
    }
  }
  std::fill_n(data_.begin(), dirty_, kUnsetByte);
  std::fill_n(undefined_.begin(), dirty_, 0xFF);
  dirty_ = 0;
  // Steps go on counting from core to core, which spares clearing the blocks until they near their limit.
  if (*std::ranges::max_element(steps_) > 1U << 30) {
    std::ranges::fill(blocks_, Block{});
    steps_ = {};
  }
  finish_all_pipes();
}

Clock Core::signal(Pipe from) {
  const int pipe = static_cast<int>(from);
  Clock clock = clocks_[pipe];
  clock[pipe] = steps_[pipe]++;
  return clock;
}

void Core::await(Pipe to, const Clock& clock) {
  for (int pipe = 0; pipe < kPipeCount; ++pipe) {
    // The scalar unit issues every instruction, so what it waits for comes before all later work.
    if (to != Pipe::scalar && pipe != static_cast<int>(to)) continue;
    for (int i = 0; i < kPipeCount; ++i) clocks_[pipe][i] = std::max(clocks_[pipe][i], clock[i]);
  }
}

void Core::finish_all_pipes() {
  clocks_.fill(steps_);
  for (std::uint32_t& step : steps_) ++step;
}

void Core::order(Pipe pipe, bool writes, std::int64_t begin, std::int64_t end, Site at) {
  const int own = static_cast<int>(pipe);
  Clock done = clocks_[own];
  done[own] = UINT32_MAX;
  const std::uint32_t step = steps_[own];
  const auto race = [&](int other, const char* did, int line) {
    char where[32] = "";
    if (line > 0) std::snprintf(where, sizeof where, " at line %d", line);
    const bool scalar = own == kScalar || other == kScalar;
    report(scalar ? Rule::scalar_wait : Rule::missing_wait, at,
           "%s %s local memory that %s %s%s, with no %s_%s wait between them%s", kPipeNames[own],
           writes ? "writes" : "reads", kPipeNames[other], did, where, kPipeNames[other], kPipeNames[own],
           scalar ? "; waive scalar_wait if you build with the compiler's auto sync" : "");
    // The rule is waived, so the wait counts as made, as auto sync makes it. It may order later accesses too.
    await(pipe, signal(static_cast<Pipe>(other)));
    done = clocks_[own];
    done[own] = UINT32_MAX;
  };
  Block* const last = blocks_.data() + (end - 1) / kBlockBytes;
  for (Block* block = blocks_.data() + begin / kBlockBytes; block <= last; ++block) {
    if (block->written > done[block->writer]) race(block->writer, "writes", block->line);
    if (writes) {
      if (block->read_by_vector > done[kVector]) race(kVector, "reads", 0);
      if (block->read_by_copy > done[kCopyOut]) race(kCopyOut, "reads", 0);
      *block = {step, 0, 0, static_cast<std::uint32_t>(own), static_cast<std::uint32_t>(at.line)};
    } else if (own == kVector) {
      block->read_by_vector = step;
    } else if (own == kCopyOut) {
      block->read_by_copy = step;
    }
  }
}

Bytes Core::access(Pipe pipe, bool writes, Local tensor, std::int64_t offset, std::int64_t bytes, Site at) {
  if (bytes <= 0) return {data_.data(), undefined_.data()};
  const char* const verb = writes ? "writes" : "reads";
  if (tensor.buffer < 0 || tensor.buffer >= std::ssize(buffers))
    stop(Rule::bounds, at, "%s local memory that belongs to no buffer", verb);
  const Buffer& buffer = buffers[tensor.buffer];
  const std::int64_t begin = tensor.address + offset, end = begin + bytes;
  if (begin < buffer.begin || end > buffer.end) {
    (begin < 0 || end > capacity ? stop : report)(
        Rule::bounds, at, "%s %" PRId64 " bytes at byte %" PRId64 " of a local buffer of %" PRId64, verb,
        bytes, begin - buffer.begin, buffer.end - buffer.begin);
  }
  if (buffer.state != Buffer::State::held)
    report(Rule::queue, at, "%s a tensor that is %s", verb,
           buffer.state == Buffer::State::idle ? "free" : "still in its queue");
  order(pipe, writes, begin, end, at);
  if (writes) dirty_ = std::max(dirty_, end);
  if (buffer.raw && !writes) std::fill_n(undefined_.begin() + begin, bytes, 0);
  return {data_.data() + begin, undefined_.data() + begin};
}

Local Core::tensor_at(const void* pointer, Site at) {
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(pointer) -
                                                 reinterpret_cast<std::uintptr_t>(data_.data()));
  if (address < 0 || address > capacity) stop(Rule::bounds, at, "the address lies outside local memory");
  // Pools may overlap, so the newest buffer that is held comes before any other.
  Local found = {address};
  for (std::size_t i = buffers.size(); i-- > first_live_buffer;) {
    if (address < buffers[i].begin || address >= buffers[i].end) continue;
    const Local rest = {address, buffers[i].end - address, static_cast<std::int32_t>(i)};
    if (buffers[i].state == Buffer::State::held) return rest;
    if (found.buffer < 0) found = rest;
  }
  return found;
}

std::uint8_t* Core::expose(Local tensor) {
  if (tensor.buffer >= 0 && tensor.buffer < std::ssize(buffers)) {
    Buffer& buffer = buffers[tensor.buffer];
    // On a chip with registers, pointers are for the register API, whose accesses the model sees.
    buffer.raw = !has_registers();
    dirty_ = std::max(dirty_, buffer.end);
  }
  return data_.data() + tensor.address;
}

void Core::check_no_leak() const {
  for (const Buffer& buffer : buffers) {
    if (buffer.queue != 0 && buffer.state != Buffer::State::idle)
      report(Rule::queue, buffer.taken, "the tensor allocated here is never freed");
  }
}

bool Core::saturates(Type result, Saturation asked) const {
  if ((control >> 60 & 1) != 0) return (control >> (is_float(result) ? 48 : 59) & 1) == 0;
  return asked == Saturation::on;
}

void require_aligned(std::int64_t address, int alignment, Site at) {
  if (address % alignment != 0)
    report(Rule::alignment, at, "the local address is %" PRId64 " bytes past a multiple of %d",
           address % alignment, alignment);
}

void require_range(const char* field, std::int64_t value, std::int64_t lowest, std::int64_t highest,
                   Site at) {
  if (value < lowest || value > highest)
    report(Rule::range, at, "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, field, value, lowest,
           highest);
}

void require_operation(bool modelled, Type type, Site at) {
  if (!modelled) stop(Rule::unmodelled, at, "this operation on %s is not modelled", name_of(type));
}

void require_cast(Type to, Type from, Round round, Site at) {
  using enum Type;
  static constexpr std::pair<Type, Type> kWithoutRegisters[] = {
      // {from, to}
      {f32, f32}, {f32, f16}, {f32, bf16}, {f32, i64}, {f32, i32}, {f32, i16},  {f16, f32},
      {f16, i32}, {f16, i16}, {f16, i8},   {f16, u8},  {f16, i4},  {bf16, f32}, {bf16, i32},
      {i4, f16},  {i8, f16},  {u8, f16},   {i16, f16}, {i16, f32}, {i32, f32},  {i32, i64},
      {i32, i16}, {i32, f16}, {i64, i32},  {i64, f32}};
  if (!core().has_registers() &&
      std::ranges::find(kWithoutRegisters, std::pair(from, to)) == std::end(kWithoutRegisters))
    report(Rule::range, at, "chip %d has no Cast from %s to %s", core().arch, name_of(from), name_of(to));
  const bool rounds = to == hif8 ? round == Round::away || round == Round::hybrid
                                 : round != Round::hybrid && (round != Round::odd || is_float(to));
  if (!rounds || to == e8m0 || from == u64 || to == u64)
    stop(Rule::unmodelled, at, "Cast from %s to %s in this round mode is not modelled", name_of(from),
         name_of(to));
}

void spread_undefined(Type type, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b, int count) {
  const std::int64_t size = bytes_of(type), length = bytes_of(type, count) / size;
  with_unsigned(size, [=]<class U>(U) {
    U result[kChunk];
    for (int i = 0; i < length; ++i)
      result[i] = (element<U>(a, i) | element<U>(b, i)) != 0 ? static_cast<U>(-1) : 0;
    std::memcpy(to, result, length * size);
  });
}

void spread_undefined(Op op, Type type, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b,
                      int count) {
  if (!reads_destination(op)) return spread_undefined(type, to, a, b, count);
  for (const std::uint8_t* each : {a, b}) spread_undefined(type, to, to, each, count);
}

void spread_undefined(Type to_type, std::uint8_t* to, Type from_type, const std::uint8_t* from, int count) {
  if (!any_set(from, bytes_of(from_type, count))) {
    std::memset(to, 0, bytes_of(to_type, count));
    return;
  }
  const auto integer_like = [](Type type) {
    const int bits = bits_of(type);
    return bits == 4    ? Type::i4
           : bits == 8  ? Type::i8
           : bits == 16 ? Type::i16
           : bits == 32 ? Type::i32
                        : Type::i64;
  };
  std::int64_t flags[kChunk];
  decode(integer_like(from_type), from, flags, count);
  for (int i = 0; i < count; ++i) flags[i] = flags[i] != 0 ? -1 : 0;
  encode(integer_like(to_type), flags, to, count, false);
}

int core_index() { return core().index; }
std::uint64_t& control_register() { return core().control; }
Modes& modes() { return core().modes; }

}  // namespace quantfuzz::ascend::model
