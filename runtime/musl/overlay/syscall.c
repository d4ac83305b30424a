/* musl's syscall, for callers that leave arguments out. */
#include "optional_argument.h"

#undef _BSD_SOURCE
#ifdef __i386__
/* The program's numbers are not the model's; see i386/syscall_numbers.c. */
#include <unistd.h>

#include "syscall.h"
long __klee_i386_syscall(long number, long a, long b, long c, long d, long e, long f);
#undef __syscall
#define __syscall(...) __klee_i386_syscall(__VA_ARGS__)
#endif
#include <misc/syscall.c>
