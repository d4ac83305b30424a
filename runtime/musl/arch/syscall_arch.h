/* Sends every system call of musl to the POSIX model.
 *
 * A constant number becomes a call of that number's own entry (syscall_entries.c), so a program
 * links only the part of the model that it can reach, and the model can change without musl
 * being compiled again. */

#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define IPC_64 0

long __klee_syscall(long number, long a, long b, long c, long d, long e, long f);

#define SYSCALL(name) long __klee_enter_##name(long, long, long, long, long, long);
#include "syscall_names.h"
#undef SYSCALL

static inline __attribute__((__always_inline__)) long __syscall6(long number, long a, long b,
                                                                 long c, long d, long e, long f) {
  if (__builtin_constant_p(number))
    switch (number) {
#define SYSCALL(name)                                                                              \
  case __NR_##name:                                                                                \
    return __klee_enter_##name(a, b, c, d, e, f);
#include "syscall_names.h"
#undef SYSCALL
    }
  return __klee_syscall(number, a, b, c, d, e, f);
}

#define SHORTER_SYSCALL static inline __attribute__((__always_inline__)) long
SHORTER_SYSCALL __syscall0(long number) { return __syscall6(number, 0, 0, 0, 0, 0, 0); }
SHORTER_SYSCALL __syscall1(long number, long a) { return __syscall6(number, a, 0, 0, 0, 0, 0); }
SHORTER_SYSCALL __syscall2(long number, long a, long b) {
  return __syscall6(number, a, b, 0, 0, 0, 0);
}
SHORTER_SYSCALL __syscall3(long number, long a, long b, long c) {
  return __syscall6(number, a, b, c, 0, 0, 0);
}
SHORTER_SYSCALL __syscall4(long number, long a, long b, long c, long d) {
  return __syscall6(number, a, b, c, d, 0, 0);
}
SHORTER_SYSCALL __syscall5(long number, long a, long b, long c, long d, long e) {
  return __syscall6(number, a, b, c, d, e, 0);
}
#undef SHORTER_SYSCALL
