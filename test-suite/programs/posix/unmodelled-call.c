// complete: no
// stderr: unmodelled system call eventfd2
// stderr: unmodelled system call inotify_init1
// no-replay: Linux has these calls
// A call that the model lacks gives ENOSYS and is named, also without --posix-runtime.
#include "inputs/check.h"
#include <sys/eventfd.h>
#include <sys/syscall.h>

int main(void) {
  FAILS(eventfd(0, 0), ENOSYS);
  volatile long number = SYS_inotify_init1;
  FAILS(syscall(number, 0), ENOSYS);
}
