// TPipe with its buffers and queues, and the flags and barriers between pipes and cores.
#pragma once

#include "tensor.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {

// Each is 4 times the number of the pipe that sets it, plus that of the pipe that waits.
enum class HardEvent : uint8_t {
  S_V = 1,
  S_MTE2,
  S_MTE3,
  V_S,
  V_V,
  V_MTE2,
  V_MTE3,
  MTE2_S,
  MTE2_V,
  MTE2_MTE2,
  MTE2_MTE3,
  MTE3_S,
  MTE3_V,
  MTE3_MTE2,
  MTE3_MTE3
};
using TEventID = int8_t;

}  // namespace AscendC

namespace quantfuzz::ascend::model {

constexpr Pipe setter(AscendC::HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) / 4); }
constexpr Pipe waiter(AscendC::HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) % 4); }

// The pipes that fill and drain a queue between two positions.
constexpr Pipe producer(AscendC::TPosition from, AscendC::TPosition to) {
  using Position = AscendC::TPosition;
  return from == Position::GM || (from == Position::VECIN && to == Position::VECOUT) ? Pipe::copy_in
                                                                                     : Pipe::vector;
}
constexpr Pipe consumer(AscendC::TPosition from, AscendC::TPosition to) {
  using Position = AscendC::TPosition;
  return to == Position::GM || (from == Position::VECIN && to == Position::VECOUT) ? Pipe::copy_out
                                                                                   : Pipe::vector;
}

}  // namespace quantfuzz::ascend::model

namespace AscendC {

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kMask = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(QF_AT) {
    return LocalTensor<T>(qf::alloc_tensor(number, at));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, QF_AT) {
    tensor = AllocTensor<T>(at);
  }
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, QF_AT) {
    qf::enqueue(number, tensor.place, nullptr, at);
    return true;
  }
  template <TPosition kUserFrom, TPosition kUserTo, class T>
  bool EnQue(const LocalTensor<T>& tensor, QF_AT) {
    const qf::Pipe route[] = {qf::producer(kUserFrom, kUserTo), qf::consumer(kUserFrom, kUserTo)};
    qf::enqueue(number, tensor.place, route, at);
    return true;
  }
  template <class T = uint8_t>
  LocalTensor<T> DeQue(QF_AT) {
    return LocalTensor<T>(qf::dequeue(number, at));
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, QF_AT) {
    tensor = DeQue<T>(at);
  }
  template <TPosition, TPosition, class T>
  LocalTensor<T> DeQue(QF_AT) {
    return DeQue<T>(at);
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, QF_AT) {
    qf::free_tensor(number, tensor.place, at);
  }
  int32_t GetTensorCountInQue(QF_AT) { return qf::queue_counts(number, at).queued; }
  bool HasTensorInQue(QF_AT) { return GetTensorCountInQue(at) > 0; }
  bool VacantInQue(QF_AT) { return GetTensorCountInQue(at) < kDepth; }
  bool HasIdleBuffer(QF_AT) { return qf::queue_counts(number, at).idle > 0; }
  void FreeAllEvent() {}

  int number = 0;
};

template <TPosition kPosition, int32_t kDepth, auto kMask = 0>
class TQue : public TQueBind<kPosition == TPosition::VECIN ? TPosition::GM : kPosition,
                             kPosition == TPosition::VECOUT ? TPosition::GM : kPosition, kDepth, kMask> {};

template <TPosition kPosition = TPosition::VECCALC>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get() const {
    return LocalTensor<T>(place);
  }
  template <class T>
  LocalTensor<T> Get(uint32_t count, QF_AT) const {
    return GetWithOffset<T>(count, 0, at);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byte, QF_AT) const {
    return LocalTensor<T>(qf::buffer_part(place, byte, qf::size_of<T>(count), at));
  }
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>&) const {}

  qf::Local place;
};

// What TPipe and TBufPool share.
class BufferSource {
 public:
  template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kMask>
  bool InitBuffer(TQueBind<kFrom, kTo, kDepth, kMask>& queue, uint8_t buffers, uint32_t bytes, QF_AT) {
    queue.number = qf::add_queue(source(), buffers, bytes, kDepth, qf::producer(kFrom, kTo),
                                 qf::consumer(kFrom, kTo), at);
    return true;
  }
  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, uint32_t bytes, QF_AT) {
    buffer.place = qf::add_buffer(source(), bytes, at);
    return true;
  }
  bool InitBufPool(BufferSource& part, uint32_t bytes, QF_AT) {
    part.pool_ = qf::add_pool(source(), bytes, at);
    return true;
  }
  bool InitBufPool(BufferSource& part, uint32_t bytes, const BufferSource& shared, QF_AT) {
    qf::Pool whole = {shared.pool_.begin, shared.pool_.begin, shared.pool_.end};
    part.pool_ = qf::add_pool(&whole, bytes, at);
    return true;
  }

 protected:
  explicit BufferSource(bool is_pipe) : is_pipe_(is_pipe) {}
  qf::Pool pool_;

 private:
  qf::Pool* source() { return is_pipe_ ? nullptr : &pool_; }
  bool is_pipe_;
};

template <TPosition kPosition, uint32_t kMaxBuffers = 4>
class TBufPool : public BufferSource {
 public:
  TBufPool() : BufferSource(false) {}
  void Reset() {
    qf::barrier_all();
    pool_.next = pool_.begin;
  }
};

class TPipe : public BufferSource {
 public:
  TPipe() : BufferSource(true) { qf::open_pipe(this); }
  ~TPipe() { qf::close_pipe(this); }
  // A copy stands for the same pipe, whose state is the core's.
  TPipe(const TPipe&) = default;
  TPipe& operator=(const TPipe&) = default;

  TEventID FetchEventID(HardEvent event, QF_AT) {
    return qf::event_id(qf::setter(event), qf::waiter(event), false, at);
  }
  template <HardEvent kEvent>
  TEventID FetchEventID(QF_AT) {
    return FetchEventID(kEvent, at);
  }
  template <HardEvent kEvent>
  TEventID AllocEventID(QF_AT) {
    return qf::event_id(qf::setter(kEvent), qf::waiter(kEvent), true, at);
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    qf::release_event_id(qf::setter(kEvent), qf::waiter(kEvent), id);
  }
  void Reset() { qf::reset_pipe(); }
  void Destroy() { qf::reset_pipe(); }
};

template <HardEvent kEvent>
void SetFlag(int32_t id, QF_AT) {
  qf::set_flag(qf::setter(kEvent), qf::waiter(kEvent), id, at);
}
template <HardEvent kEvent>
void WaitFlag(int32_t id, QF_AT) {
  qf::wait_flag(qf::setter(kEvent), qf::waiter(kEvent), id, at);
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  static constexpr auto kEvent = static_cast<HardEvent>(4 * kFrom + kTo);
  void SetFlag(TEventID id, QF_AT) { AscendC::SetFlag<kEvent>(id, at); }
  void WaitFlag(TEventID id, QF_AT) { AscendC::WaitFlag<kEvent>(id, at); }
};

// The model runs each pipe in order, so a barrier on one pipe changes nothing.
template <pipe_t kPipe>
void PipeBarrier() {
  if (kPipe == PIPE_ALL) qf::barrier_all();
}

template <bool kOnlyVectorCores = true>
void SyncAll(QF_AT) {
  qf::sync_all(at);
}
template <bool kOnlyVectorCores = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t cores = 0, QF_AT) {
  if (cores != 0 && cores != qf::core_count()) qf::unmodelled("SyncAll over some of the cores", at);
  qf::sync_all(at);
}

// Flags between cores mostly join a vector core to a cube core, which the model lacks. They are declared so
// that a kernel's other paths compile.
template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t, QF_AT) {
  qf::unmodelled("CrossCoreSetFlag", at);
}
template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t, QF_AT) {
  qf::unmodelled("CrossCoreWaitFlag", at);
}

// The model has no caches.
inline void ICachePreLoad(int64_t) {}
template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <class T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>&) {}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(AscendC::qf::current_pipe()); }

// The compiler's own names for the same instructions.
inline void pipe_barrier(pipe_t pipe) {
  if (pipe == PIPE_ALL) AscendC::qf::barrier_all();
}
inline void set_flag(pipe_t from, pipe_t to, int id, QF_AT) {
  AscendC::qf::set_flag(static_cast<AscendC::qf::Pipe>(from % 4), static_cast<AscendC::qf::Pipe>(to % 4), id,
                        at);
}
inline void wait_flag(pipe_t from, pipe_t to, int id, QF_AT) {
  AscendC::qf::wait_flag(static_cast<AscendC::qf::Pipe>(from % 4), static_cast<AscendC::qf::Pipe>(to % 4), id,
                         at);
}

namespace AscendC {
using ::GetTPipePtr;  // NOLINT(misc-unused-using-decls)
}
