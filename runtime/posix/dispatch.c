/* The entry for system calls whose number is known only at run time. */
#include "support.h"

#include <asm/unistd_64.h>

#include "dispatch.h"

long __klee_syscall(long number, long a, long b, long c, long d, long e, long f) {
  return __klee_select_syscall(number, a, b, c, d, e, f);
}
