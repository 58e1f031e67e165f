// TPipe's buffers, queues and flags.
#include <cinttypes>
#include <exception>

#include "ascendc/model/core.h"

namespace quantfuzz::ascend::model {
namespace {

using State = Buffer::State;
constexpr int kMaxQueueBuffers = 64;

Queue& queue_numbered(int number, Site at) {
  if (number <= 0 || number > std::ssize(core().queues))
    stop(Rule::queue, at, "the queue has no buffers: InitBuffer was not called for it");
  return core().queues[number - 1];
}

Buffer& held_buffer(const char* call, Local tensor, Site at) {
  if (tensor.buffer < 0 || tensor.buffer >= std::ssize(core().buffers) ||
      core().buffers[tensor.buffer].queue == 0)
    stop(Rule::queue, at, "%s of a tensor that came from no queue", call);
  Buffer& buffer = core().buffers[tensor.buffer];
  if (buffer.state != State::held)
    report(Rule::queue, at, "%s of a tensor that is already %s", call,
           buffer.state == State::idle ? "free" : "queued");
  return buffer;
}

Local take(int index) {
  Buffer& buffer = core().buffers[index];
  buffer.state = State::held;
  core().await(buffer.waiter, buffer.handed_over);
  return {buffer.begin, buffer.end - buffer.begin, index};
}

void hand_over(Buffer& buffer, State state, Pipe from, Pipe to) {
  buffer.state = state;
  buffer.waiter = to;
  buffer.handed_over = core().signal(from);
}

Flag& flag(Pipe from, Pipe to, int id, Site at) {
  if (id < 0 || id >= kEventCount)
    stop(Rule::range, at, "the event id is %d, outside 0 to %d", id, kEventCount - 1);
  return core().flags[static_cast<int>(from)][static_cast<int>(to)][id];
}

}  // namespace

void open_pipe(void* pipe) {
  if (core().pipe_object == nullptr) reset_pipe();
  core().pipe_object = pipe;
}

void close_pipe(void* pipe) {
  if (std::uncaught_exceptions() == 0 && core().pipe_object == pipe) core().pipe_object = nullptr;
}

void reset_pipe() {
  core().finish_all_pipes();
  core().pool.next = 0;
  core().pool_buffers = 0;
  core().first_live_buffer = core().buffers.size();
}

void* current_pipe() { return core().pipe_object; }

Local place_buffer(std::int64_t address, std::int64_t bytes, Site at) {
  Pool rest = {0, address, core().capacity};
  return add_buffer(&rest, bytes, at);
}

Pool add_pool(Pool* from, std::int64_t bytes, Site at) {
  Pool& pool = from != nullptr ? *from : core().pool;
  const std::int64_t begin = pool.next;
  if (bytes < 0 || begin + bytes > pool.end)
    stop(Rule::capacity, at,
         "a buffer of %" PRId64 " bytes after %" PRId64 " does not fit in %" PRId64 " bytes of local memory",
         bytes, begin - pool.begin, pool.end - pool.begin);
  pool.next += whole_blocks(bytes);
  return {begin, begin, pool.next};
}

Local add_buffer(Pool* from, std::int64_t bytes, Site at) {
  Core& state = core();
  const Pool part = add_pool(from, bytes, at);
  if (from == nullptr && ++state.pool_buffers > kMaxQueueBuffers)
    report(Rule::capacity, at, "a pipe has at most %d buffers", kMaxQueueBuffers);
  state.buffers.push_back({part.begin, part.end});
  return {part.begin, part.end - part.begin, static_cast<std::int32_t>(state.buffers.size() - 1)};
}

Local buffer_part(Local buffer, std::int64_t offset, std::int64_t bytes, Site at) {
  require_aligned(offset, kBlockBytes, at);
  if (buffer.buffer >= 0 && offset + bytes > buffer.bytes)
    report(Rule::bounds, at, "takes %" PRId64 " bytes at byte %" PRId64 " of a local buffer of %" PRId64,
           bytes, offset, buffer.bytes);
  return {buffer.address + offset, bytes, buffer.buffer};
}

int add_queue(Pool* from, int buffers, std::int64_t bytes, int depth, Pipe producer, Pipe consumer, Site at) {
  Core& state = core();
  require_range("the number of buffers", buffers, 1, kMaxQueueBuffers, at);
  state.queues.push_back({static_cast<int>(state.buffers.size()), buffers, depth, producer, consumer});
  for (int i = 0; i < buffers; ++i) {
    add_buffer(from, bytes, at);
    state.buffers.back().queue = state.queues.size();
    state.buffers.back().state = State::idle;
  }
  return state.queues.size();
}

Local alloc_tensor(int number, Site at) {
  Queue& queue = queue_numbered(number, at);
  for (int tries = 0; tries < queue.count; ++tries) {
    const int index = queue.first + queue.next;
    queue.next = (queue.next + 1) % queue.count;
    if (core().buffers[index].state != State::idle) continue;
    core().buffers[index].taken = at;
    return take(index);
  }
  stop(Rule::queue, at, "AllocTensor, but all %d buffers of the queue are in use", queue.count);
}

void enqueue(int number, Local tensor, const Pipe* route, Site at) {
  Queue& queue = queue_numbered(number, at);
  Buffer& buffer = held_buffer("EnQue", tensor, at);
  if (queue.depth > 0 && std::ssize(queue.queued) >= queue.depth)
    report(Rule::queue, at, "EnQue, but the queue of depth %d is full", queue.depth);
  hand_over(buffer, State::queued, route != nullptr ? route[0] : queue.producer,
            route != nullptr ? route[1] : queue.consumer);
  queue.queued.push_back(tensor);
}

Local dequeue(int number, Site at) {
  Queue& queue = queue_numbered(number, at);
  if (queue.queued.empty()) stop(Rule::queue, at, "DeQue, but the queue is empty");
  const int index = queue.queued.front().buffer;
  queue.queued.erase(queue.queued.begin());
  return take(index);
}

void free_tensor(int number, Local tensor, Site at) {
  const Queue& queue = queue_numbered(number, at);
  Buffer& buffer = held_buffer("FreeTensor", tensor, at);
  if (buffer.queue != number) report(Rule::queue, at, "FreeTensor of a tensor from another queue");
  hand_over(buffer, State::idle, queue.consumer, queue.producer);
}

QueueCounts queue_counts(int number, Site at) {
  const Queue& queue = queue_numbered(number, at);
  QueueCounts counts{0, static_cast<int>(queue.queued.size())};
  for (int i = 0; i < queue.count; ++i) counts.idle += core().buffers[queue.first + i].state == State::idle;
  return counts;
}

int event_id(Pipe from, Pipe to, bool reserve, Site at) {
  for (int id = 0; id < kEventCount; ++id) {
    if (flag(from, to, id, at).reserved) continue;
    flag(from, to, id, at).reserved = reserve;
    return id;
  }
  stop(Rule::capacity, at, "all %d event ids of this kind are allocated", kEventCount);
}

void release_event_id(Pipe from, Pipe to, int id) {
  if (id >= 0 && id < kEventCount) flag(from, to, id, {}).reserved = false;
}

void set_flag(Pipe from, Pipe to, int id, Site at) {
  flag(from, to, id, at).pending.push_back(core().signal(from));
}

void wait_flag(Pipe from, Pipe to, int id, Site at) {
  std::vector<Clock>& pending = flag(from, to, id, at).pending;
  if (pending.empty())
    return report(Rule::deadlock, at, "WaitFlag on event %d, which no SetFlag has set", id);
  core().await(to, pending.front());
  pending.erase(pending.begin());
}

void barrier_all() { core().finish_all_pipes(); }

}  // namespace quantfuzz::ascend::model
