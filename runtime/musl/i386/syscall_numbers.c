/* The system calls that a program makes by their i386 numbers.
 *
 * Those whose arguments mean the same as in the model go there. The others take old structures or
 * pairs of words, and are left out. */
#include "posix/engine.h"
#include "posix/model.h"
#include <asm/unistd_32.h>
#include <errno.h>
#include <stdio.h>

#define SAME_ARGUMENTS(CALL)                                                                       \
  CALL(exit) CALL(exit_group) CALL(read) CALL(write) CALL(readv) CALL(writev) CALL(open)           \
  CALL(openat) CALL(creat) CALL(close) CALL(close_range) CALL(lseek) CALL(dup) CALL(dup2)          \
  CALL(dup3) CALL(fcntl) CALL(flock) CALL(ioctl) CALL(pipe) CALL(pipe2) CALL(poll) CALL(access)    \
  CALL(faccessat) CALL(faccessat2) CALL(statx) CALL(readlink) CALL(readlinkat) CALL(mkdir)         \
  CALL(mkdirat) CALL(rmdir) CALL(link) CALL(linkat) CALL(symlink) CALL(symlinkat) CALL(unlink)     \
  CALL(unlinkat) CALL(rename) CALL(renameat) CALL(renameat2) CALL(chmod) CALL(fchmod) CALL(chdir)  \
  CALL(fchdir) CALL(getcwd) CALL(umask) CALL(truncate) CALL(ftruncate) CALL(fsync)                 \
  CALL(memfd_create) CALL(munmap) CALL(mprotect) CALL(madvise) CALL(getpid) CALL(getppid)          \
  CALL(gettid) CALL(getuid) CALL(geteuid) CALL(getgid) CALL(getegid) CALL(kill) CALL(tkill)        \
  CALL(tgkill) CALL(alarm) CALL(rt_sigprocmask) CALL(time) CALL(gettimeofday) CALL(clock_gettime)  \
  CALL(nanosleep) CALL(futex) CALL(sched_yield) CALL(sched_getaffinity) CALL(getrandom)            \
  CALL(uname) CALL(brk) CALL(rt_sigqueueinfo)

#define KEEP_NUMBER(name) I386_##name = __NR_##name,
enum { SAME_ARGUMENTS(KEEP_NUMBER) };

/* From here on, __NR_* are the model's numbers. */
#pragma clang diagnostic ignored "-Wmacro-redefined"
#include <asm/unistd_64.h>

static long leave_out(long number) {
  char text[sizeof "system call number -2147483648 of i386"];
  snprintf(text, sizeof text, "system call number %ld of i386", __klee_fix_value(number));
  __klee_unmodelled(text);
  return -ENOSYS;
}

long __klee_i386_syscall(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
#define TRANSLATE(name)                                                                            \
  case I386_##name:                                                                                \
    return __klee_syscall(__NR_##name, a, b, c, d, e, f);
    SAME_ARGUMENTS(TRANSLATE)
  default:
    return leave_out(number);
  }
}
