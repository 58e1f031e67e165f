#include "harness/subject/registers.h"

#include <cstdint>
#include <utility>

// The assembly below reads and writes these by name.
extern "C" {
[[gnu::visibility("hidden"), gnu::used]] quantfuzz::harness::AnyFunction quantfuzz_watched_function = nullptr;
[[gnu::visibility("hidden"), gnu::used]] std::uint64_t quantfuzz_clobbered_registers = 0;
[[gnu::visibility("hidden")]] void quantfuzz_call_watched();
}

// Register number i gets the value 0x5afe00000000 + i, which is no address in use, and has bit i in the mask.
// The unwind tables let an exception and a debugger pass through.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl quantfuzz_call_watched
  .hidden quantfuzz_call_watched
  .type quantfuzz_call_watched, @function
quantfuzz_call_watched:
  .cfi_startproc
  endbr64
  .set .Lnumber, 0
  .irp saved, rbx, rbp, r12, r13, r14, r15
  push %\saved
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %\saved, 0
  movabs $(0x5afe00000000 + .Lnumber), %\saved
  .set .Lnumber, .Lnumber + 1
  .endr
  sub $72, %rsp
  .cfi_adjust_cfa_offset 72
  .irp place, 0, 8, 16, 24, 32, 40, 48, 56
  mov (128 + \place)(%rsp), %r10
  mov %r10, \place(%rsp)
  .endr
  call *quantfuzz_watched_function(%rip)
  .set .Lnumber, 0
  .irp saved, rbx, rbp, r12, r13, r14, r15
  movabs $(0x5afe00000000 + .Lnumber), %r10
  cmp %r10, %\saved
  je 1f
  orq $(1 << .Lnumber), quantfuzz_clobbered_registers(%rip)
1:
  .set .Lnumber, .Lnumber + 1
  .endr
  add $72, %rsp
  .cfi_adjust_cfa_offset -72
  .irp saved, r15, r14, r13, r12, rbp, rbx
  pop %\saved
  .cfi_adjust_cfa_offset -8
  .cfi_restore %\saved
  .endr
  ret
  .cfi_endproc
  .size quantfuzz_call_watched, . - quantfuzz_call_watched
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .globl quantfuzz_call_watched
  .hidden quantfuzz_call_watched
  .type quantfuzz_call_watched, %function
  .p2align 2
  .macro quantfuzz_known_value
  movz x9, #0x5afe, lsl #32
  movk x9, #.Lnumber
  .endm
quantfuzz_call_watched:
  .cfi_startproc
  hint #34
  sub sp, sp, #224
  .cfi_def_cfa_offset 224
  .set .Lplace, 64
  .irp saved, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, d8, d9, d10, d11, d12, d13, d14, d15
  str \saved, [sp, #.Lplace]
  .cfi_offset \saved, .Lplace - 224
  .set .Lplace, .Lplace + 8
  .endr
  .irp place, 0, 16, 32, 48
  ldp x9, x10, [sp, #(224 + \place)]
  stp x9, x10, [sp, #\place]
  .endr
  .set .Lnumber, 0
  .irp saved, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29
  quantfuzz_known_value
  mov \saved, x9
  .set .Lnumber, .Lnumber + 1
  .endr
  .irp saved, d8, d9, d10, d11, d12, d13, d14, d15
  quantfuzz_known_value
  fmov \saved, x9
  .set .Lnumber, .Lnumber + 1
  .endr
  adrp x9, quantfuzz_watched_function
  ldr x9, [x9, :lo12:quantfuzz_watched_function]
  blr x9
  adrp x11, quantfuzz_clobbered_registers
  ldr x12, [x11, :lo12:quantfuzz_clobbered_registers]
  .set .Lnumber, 0
  .irp saved, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, d8, d9, d10, d11, d12, d13, d14, d15
  quantfuzz_known_value
  .if .Lnumber < 11
  mov x10, \saved
  .else
  fmov x10, \saved
  .endif
  cmp x9, x10
  cset x10, ne
  orr x12, x12, x10, lsl #.Lnumber
  .set .Lnumber, .Lnumber + 1
  .endr
  str x12, [x11, :lo12:quantfuzz_clobbered_registers]
  .set .Lplace, 64
  .irp saved, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, d8, d9, d10, d11, d12, d13, d14, d15
  ldr \saved, [sp, #.Lplace]
  .set .Lplace, .Lplace + 8
  .endr
  add sp, sp, #224
  ret
  .cfi_endproc
  .size quantfuzz_call_watched, . - quantfuzz_call_watched
  .popsection
)");
#endif

namespace quantfuzz::harness {

AnyFunction watch_call(AnyFunction function) {
#if defined(__x86_64__) || defined(__aarch64__)
  quantfuzz_watched_function = function;
  return quantfuzz_call_watched;
#else
  return function;
#endif
}

std::string take_clobbered_registers() {
#if defined(__x86_64__)
  constexpr const char* kNames[] = {"rbx", "rbp", "r12", "r13", "r14", "r15"};
#else
  constexpr const char* kNames[] = {"x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28",
                                    "x29", "d8",  "d9",  "d10", "d11", "d12", "d13", "d14", "d15"};
#endif
  std::string names;
  std::uint64_t mask = std::exchange(quantfuzz_clobbered_registers, 0);
  for (std::size_t i = 0; mask != 0; ++i, mask >>= 1) {
    if ((mask & 1) != 0) names.append(names.empty() ? "" : ", ").append(kNames[i]);
  }
  return names;
}

}  // namespace quantfuzz::harness
