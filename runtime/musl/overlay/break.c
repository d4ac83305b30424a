/* brk and sbrk as glibc has them. musl's refuse to move the break. */
#include <unistd.h>

#include "syscall.h"
#include <errno.h>
#include <stdint.h>

int brk(void *end) {
  return (uintptr_t)__syscall(SYS_brk, end) < (uintptr_t)end ? __syscall_ret(-ENOMEM) : 0;
}

void *sbrk(intptr_t increment) {
  char *old = (char *)__syscall(SYS_brk, 0);
  uintptr_t end;
  if (__builtin_add_overflow((uintptr_t)old, increment, &end))
    return (void *)__syscall_ret(-ENOMEM);
  return brk((void *)end) ? (void *)-1 : old;
}
