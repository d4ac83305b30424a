/* The entries into the POSIX model that arch/syscall_arch.h calls. */
#include <sys/syscall.h>

#include "posix/dispatch.h"

#define SYSCALL(name)                                                                              \
  long __klee_enter_##name(long a, long b, long c, long d, long e, long f) {                       \
    return __klee_select_syscall(__NR_##name, a, b, c, d, e, f);                                   \
  }
#include <syscall_names.h>
