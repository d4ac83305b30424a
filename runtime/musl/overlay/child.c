/* The ways to start a process that musl writes in assembly. */
#include <unistd.h>

#include "libc/engine.h"
#include "syscall.h"
#include <sched.h>
#include <signal.h>

pid_t vfork(void) { return syscall(SYS_vfork); }

/* posix_spawn's child reports through a pipe, so a copy of the memory serves it as well. */
int __clone(int (*entry)(void *), void *stack, int flags, void *argument, ...) {
  (void)stack;
  if (flags != SIGCHLD && flags != (CLONE_VM | CLONE_VFORK | SIGCHLD))
    __klee_unsupported("starting a thread or a process with these flags of clone");
  int child = __syscall(SYS_fork);
  if (child == 0)
    _exit(entry(argument));
  return child;
}
