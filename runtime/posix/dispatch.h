/* Turns a system call with a constant number into a direct call of its model, so that a program
 * links only the calls that it can make.
 *
 * Include it after the definitions of __NR_*. The number folds only when optimising. */
#ifndef KLEE_POSIX_DISPATCH_H
#define KLEE_POSIX_DISPATCH_H

#include "model.h"
#include "syscalls.h"

/* Acts on the signals from other processes and threads. Null unless the program can have any. */
__attribute__((__weak__)) int __klee_take_signals(void);

#define KLEE_CAST_0(none)
#define KLEE_CAST_1(A) (A)a
#define KLEE_CAST_2(A, B) (A)a, (B)b
#define KLEE_CAST_3(A, B, C) (A)a, (B)b, (C)c
#define KLEE_CAST_4(A, B, C, D) (A)a, (B)b, (C)c, (D)d
#define KLEE_CAST_5(A, B, C, D, E) (A)a, (B)b, (C)c, (D)d, (E)e
#define KLEE_CAST_6(A, B, C, D, E, F) (A)a, (B)b, (C)c, (D)d, (E)e, (F)f

static __inline__ __attribute__((__always_inline__, __unused__)) long
__klee_call_model(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
#define KLEE_CALL(name, count, ...)                                                                \
  case __NR_##name:                                                                                \
    return __klee_sys_##name(KLEE_CAST_##count(__VA_ARGS__));
#define KLEE_ANSWER(name, result)                                                                  \
  case __NR_##name:                                                                                \
    return result;
    KLEE_SYSCALLS(KLEE_CALL, KLEE_ANSWER)
#undef KLEE_CALL
#undef KLEE_ANSWER
  default:
    return __klee_unmodelled_syscall(number);
  }
}

static __inline__ __attribute__((__always_inline__, __unused__)) long
__klee_select_syscall(long number, long a, long b, long c, long d, long e, long f) {
  long result = __klee_call_model(number, a, b, c, d, e, f);
  if (__klee_take_signals)
    __klee_take_signals();
  return result;
}

#endif
