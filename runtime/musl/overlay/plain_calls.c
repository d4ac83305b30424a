/* Calls whose results musl's wrappers change. glibc gives the kernel's. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "syscall.h"

unsigned alarm(unsigned seconds) { return __syscall(SYS_alarm, seconds); }

pid_t gettid(void) { return __syscall(SYS_gettid); }

char *getcwd(char *buffer, size_t size) {
  if (buffer && !size) {
    errno = EINVAL;
    return NULL;
  }
  char *path = buffer ?: malloc(size ?: PATH_MAX);
  if (path && syscall(SYS_getcwd, path, size ?: PATH_MAX) >= 0)
    return size ? path : realloc(path, strlen(path) + 1);
  if (!buffer)
    free(path);
  return NULL;
}

int select(int count, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict urgent,
           struct timeval *restrict span) {
  return syscall(SYS_select, count, reading, writing, urgent, span);
}
