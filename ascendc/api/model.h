// The calls through which the Ascend C headers reach the compiled model. They take element types as values,
// so that a kernel's translation unit instantiates no loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace quantfuzz::ascend::model {

// A place in the kernel's source. As a default argument, here() gives the caller's.
struct Site {
  const char* file;
  int line;
  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

// clang-format off
enum class Type : std::uint8_t {
  f32, f16, bf16, e4m3, e5m2, hif8, e8m0, e2m1, e1m2, i4, i8, u8, i16, u16, i32, u32, i64, u64
};
enum class Op : std::uint8_t {
  move, abs, neg, relu, exp, ln, sqrt, rsqrt, reciprocal, tanh, sigmoid, erf, sign, bit_not,
  add, sub, mul, div, div_subnormal, max, min, bit_and, bit_or, bit_xor, shift_left, shift_right,
  leaky_relu, abs_sub, exp_sub, add_relu, sub_relu, power, swish, sqrt_subnormal, exp_subnormal, ln_subnormal,
  // These also read the destination: a * b + dst, and dst * a + b.
  mul_add_dst, mul_dst_add
};
// clang-format on
enum class Round : std::uint8_t { even, away, floor, ceil, trunc, odd, hybrid };
enum class Saturation : std::uint8_t { off, on };
enum class Relation : std::uint8_t { LT, GT, EQ, LE, GE, NE };
enum class Pipe : std::uint8_t { scalar, vector, copy_in, copy_out };

constexpr int bits_of(Type type) {
  constexpr int kBits[] = {32, 16, 16, 8, 8, 8, 8, 4, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64};
  return kBits[static_cast<int>(type)];
}
constexpr bool is_float(Type type) { return type < Type::i4; }

inline constexpr int kBlockBytes = 32;
inline constexpr int kVectorBytes = 256;

// ---- The launch ----

int core_index();
int core_count();
std::uint64_t tiling_key();
void sync_all(Site at);
[[noreturn]] void trap(Site at);
[[noreturn]] void unmodelled(const char* what, Site at);
[[noreturn]] void out_of_range(const char* message, Site at);
std::uint64_t& control_register();

// ---- Buffers, queues and flags ----

// A tensor in local memory. Addresses count bytes from the start of that memory.
struct Local {
  std::int64_t address = 0;
  std::int64_t bytes = 0;
  std::int32_t buffer = -1;  // Negative in a tensor that was never given memory.
};

struct Global {
  std::uint8_t* base = nullptr;  // As given to SetGlobalBuffer: it decides which tensor an access belongs to.
  std::int64_t offset = 0;
};

void open_pipe(void* pipe);
void close_pipe(void* pipe);
void reset_pipe();
void* current_pipe();
// A part of local memory that buffers are taken from, one after another. Null stands for the TPipe's.
struct Pool {
  std::int64_t begin = 0, next = 0, end = 0;
};
Pool add_pool(Pool* from, std::int64_t bytes, Site at);
Local add_buffer(Pool* from, std::int64_t bytes, Site at);
Local place_buffer(std::int64_t address, std::int64_t bytes, Site at);
Local buffer_part(Local buffer, std::int64_t offset, std::int64_t bytes, Site at);
// Returns the queue's number, which is never 0.
int add_queue(Pool* from, int buffers, std::int64_t bytes, int depth, Pipe producer, Pipe consumer, Site at);
Local alloc_tensor(int queue, Site at);
void enqueue(int queue, Local tensor, const Pipe* route, Site at);  // `route` is null or {from, to}.
Local dequeue(int queue, Site at);
void free_tensor(int queue, Local tensor, Site at);
struct QueueCounts {
  int idle, queued;
};
QueueCounts queue_counts(int queue, Site at);

int event_id(Pipe from, Pipe to, bool reserve, Site at);
void release_event_id(Pipe from, Pipe to, int id);
void set_flag(Pipe from, Pipe to, int id, Site at);
void wait_flag(Pipe from, Pipe to, int id, Site at);
void barrier_all();

// ---- Scalar accesses and copies ----

void get_value(Local tensor, std::int64_t offset, void* value, int bytes, Site at);
void set_value(Local tensor, std::int64_t offset, const void* value, int bytes, Site at);
void get_value(Global tensor, void* value, int bytes, Site at);
void set_value(Global tensor, const void* value, int bytes, Site at);
std::uint8_t* pointer_to(Local tensor);
Local tensor_at(std::uintptr_t pointer, Site at);
std::uint64_t cast_scalar(Type to, Type from, std::uint64_t bits, Round round, Site at);

// Rows of a copy. Sizes and gaps are in bytes.
struct Rows {
  std::int64_t count, bytes, source_gap, destination_gap;
  bool compact = false;  // The local rows are not padded to whole blocks.
};
struct Padding {
  bool has_value = false;
  int left = 0, right = 0;  // In elements.
  int element_bytes = 1;
  std::uint64_t value = 0;
};
// One dimension of a multi-dimensional copy, the innermost first. Strides are in elements.
struct Dimension {
  std::int64_t size, source_stride, destination_stride;
  std::int64_t left = 0, right = 0;  // Elements of padding.
};
void copy(Local to, Global from, Rows rows, Padding padding, Site at);
void copy(Global to, Local from, Rows rows, Site at);
void copy(Local to, Local from, Rows rows, Site at);
// Padding without a value repeats the nearest element.
void copy(Local to, Global from, const Dimension* dimensions, int rank, Padding padding, Site at);
void fill(Global to, std::int64_t count, std::uint64_t value, int element_bytes, Site at);

struct CopyLoops {
  std::int64_t size[2] = {1, 1}, source_stride[2] = {}, destination_stride[2] = {};
};
// What the kernel has set for later copies and vector operations.
struct Modes {
  CopyLoops loops_in, loops_out;
  Op atomic = Op::move;  // `move` is a plain store.
  Type atomic_type = Type::f32;
  bool has_pad_value = false;
  std::uint64_t pad_value = 0;
  bool has_deq_scale = false;
  float deq_scale = 0;
  bool counter_mask = false;  // mask[0] counts elements, in place of a bit for each.
  std::uint64_t mask[2] = {~std::uint64_t{0}, ~std::uint64_t{0}};
};
Modes& modes();

// ---- Vector operations on local memory ----

// A tensor with its strides in blocks, or a scalar.
struct Operand {
  Type type = Type::f32;
  Local tensor;
  std::int64_t block_stride = 1, repeat_stride = 8;
  bool is_scalar = true;
  std::uint64_t scalar = 0;
};
// The first `count` elements; or, if `repeated`, `count` repeats under the mask in modes().
struct Extent {
  std::int64_t count;
  bool repeated = false;
};
void set_mask(std::uint64_t mask, Type widest, Site at);  // The first `mask` elements, or the counter.
void compute(Op op, const Operand& to, const Operand& a, const Operand& b, Extent extent, Site at);
// Copy's form: in counter mode each repeat moves that many elements, where other operations ignore the
// repeats.
void move_repeats(const Operand& to, const Operand& from, Extent extent, Site at);
void cast(const Operand& to, const Operand& from, Round round, Extent extent, Site at);
void round_to_whole(const Operand& to, const Operand& from, Round round, Extent extent, Site at);
void compare(Relation relation, Local bits, const Operand& a, const Operand& b, Extent extent, Site at);
// With `same_bits`, every repeat takes the first bits.
void select(const Operand& to, Local bits, bool same_bits, const Operand& a, const Operand& b, Extent extent,
            Site at);
enum class Group : std::uint8_t { pair, block, repeat, all };
enum class Results : std::uint8_t { value_index, index_value, value, index };
void reduce(Op op, Group group, Results results, const Operand& to, const Operand& from, Extent extent,
            Site at);
// The bits of the last sum over Group::all.
std::uint64_t last_sum(Site at);
struct Matrix {
  std::int64_t rows, columns, pitch;
};
// Gives a result for each row, or with `across` for each column.
void reduce_rows(Op op, const Operand& to, const Operand& from, Matrix matrix, bool across, Site at);
// Repeats [outer, 1, inner] along its middle axis.
struct Axes {
  std::int64_t outer, middle, inner;
};
void broadcast_axis(const Operand& to, const Operand& from, Axes axes, Site at);
void broadcast_blocks(const Operand& to, const Operand& from, int repeats, Site at);
void progression(const Operand& to, double first, double step, std::int64_t count, Site at);
// Transposes a dense matrix, whose elements are split evenly over the tensors on each side.
void transpose(std::initializer_list<Local> to, std::initializer_list<Local> from, std::int64_t rows,
               std::int64_t columns, int element_bytes, Site at);
// `offsets` holds uint32 byte offsets, into `from` for a gather and into `to` for a scatter.
void move_indexed(bool scatter, const Operand& to, const Operand& from, Local offsets, std::int64_t base,
                  std::int64_t count, Site at);
// Keeps the elements that `pattern` picks: a tensor of bits, or a built-in pattern's number. Returns how
// many.
std::int64_t gather_mask(const Operand& to, const Operand& from, const Operand& pattern, int repeats,
                         std::int64_t count, Site at);

// ---- Registers ----

struct Register {
  Register() { __builtin_memset(undefined, 0xFF, sizeof undefined); }
  alignas(16) std::uint8_t data[kVectorBytes] = {};
  alignas(16) std::uint8_t undefined[kVectorBytes];  // The bits of `data` that nothing has set.
};
struct Mask {
  static constexpr std::uint8_t kOn = 1, kUndefined = 2;
  Mask() { __builtin_memset(bits, kUndefined, sizeof bits); }
  alignas(16) std::uint8_t bits[kVectorBytes];  // One for each byte of a register.
};

// How a load spreads memory over lanes, or a store draws it from them: lane i, of `lane_bytes`, holds the
// element i * step / repeat % period, of `element_bytes`, counted from `first`.
struct Spread {
  int element_bytes, lane_bytes;
  int repeat = 1, step = 1, first = 0, period = kVectorBytes;
  int alignment = kBlockBytes;
};
void load(Register& to, const void* from, Spread spread, Site at);
// Stores the first `lanes` lanes, or those of them that `mask` has on.
void store(void* to, const Register& from, Spread spread, int lanes, const Mask* mask, Site at);
void load(Mask& to, const void* from, int repeat, int step, Site at);
void store(void* to, const Mask& from, int step, Site at);
void load_blocks(Register& to, const void* from, std::int64_t stride, const Mask& mask, Site at);
void store_blocks(void* to, const Register& from, std::int64_t stride, int lane_bytes, const Mask& mask,
                  Site at);
void gather(Register& to, const void* base, int element_bytes, const Register& index, int lane_bytes,
            const Mask& mask, Site at);
void scatter(void* base, const Register& from, int element_bytes, const Register& index, int lane_bytes,
             const Mask& mask, Site at);

void set_lanes(Mask& mask, int lane_bytes, std::int64_t count, int every = 1);
void combine(Op op, Mask& to, const Mask& a, const Mask& b, const Mask& mask);
void select(Mask& to, const Mask& a, const Mask& b, const Mask& mask);
void splat(Register& to, std::uint64_t bits, int lane_bytes);
void splat(Register& to, const Register& from, int lane_bytes, bool highest);
void arange(Register& to, Type type, double first, double step);
// Lanes that the mask has off become zero, or with `merge` keep their value.
void compute(Op op, Type type, Register& to, const Register& a, const Register& b, const Mask& mask,
             bool merge, Site at);
struct CastMode {
  int slot;  // Which narrow element of a wide lane.
  Saturation saturation;
  Round round;
  bool merge;
};
void cast(Type to_type, Register& to, Type from_type, const Register& from, CastMode mode, const Mask& mask,
          Site at);
void round_to_whole(Type type, Register& to, const Register& from, Round round, const Mask& mask, Site at);
void compare(Relation relation, Type type, Mask& to, const Register& a, const Register& b, const Mask& mask);
void select(int lane_bytes, Register& to, const Register& a, const Register& b, const Mask& mask);
void reduce(Op op, Group group, Type type, Register& to, const Register& from, const Mask& mask, Site at);
void permute(int lane_bytes, Register& to, const Register& from, const Register& index);
// Moves the lanes that the mask has on to the front.
void squeeze(int lane_bytes, Register& to, const Register& from, const Mask& mask);
// These four take a register's data and its undefined bits, or a mask's bits, as kVectorBytes bytes.
void pack(std::uint8_t* to, const std::uint8_t* from, int narrow_bytes, bool highest);
void unpack(std::uint8_t* to, const std::uint8_t* from, int narrow_bytes, bool highest, bool extend_sign);
void interleave(std::uint8_t* low, std::uint8_t* high, const std::uint8_t* a, const std::uint8_t* b,
                int lane_bytes);
void deinterleave(std::uint8_t* even, std::uint8_t* odd, const std::uint8_t* a, const std::uint8_t* b,
                  int lane_bytes);

}  // namespace quantfuzz::ascend::model
