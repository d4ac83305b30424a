/* Calls whose results musl's wrappers change. glibc gives the kernel's. */
#include <sys/select.h>
#include <unistd.h>

#include "syscall.h"

unsigned alarm(unsigned seconds) { return __syscall(SYS_alarm, seconds); }

int select(int count, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict urgent,
           struct timeval *restrict span) {
  return syscall(SYS_select, count, reading, writing, urgent, span);
}
