/* The entries into the POSIX model that arch/syscall_arch.h calls. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "posix/dispatch.h"
#include "threads/cancel.h"

static inline __attribute__((__always_inline__)) void heed_cancellation(long number, int command) {
  if (!__klee_cancel_in_call)
    return;
  switch (number) {
  case __NR_read: case __NR_readv: case __NR_pread64: case __NR_preadv:
  case __NR_write: case __NR_writev: case __NR_pwrite64: case __NR_pwritev:
    __klee_cancel_in_call(true);
    break;
  case __NR_fcntl:
    if (command == F_SETLKW || command == F_OFD_SETLKW)
      __klee_cancel_in_call(false);
    break;
  case __NR_open: case __NR_openat: case __NR_creat: case __NR_close:
  case __NR_fsync: case __NR_fdatasync: case __NR_msync: case __NR_fallocate:
  case __NR_copy_file_range: case __NR_getrandom: case __NR_wait4: case __NR_waitid:
  case __NR_poll: case __NR_ppoll: case __NR_select: case __NR_pselect6: case __NR_epoll_pwait:
  case __NR_nanosleep: case __NR_clock_nanosleep:
  case __NR_pause: case __NR_rt_sigsuspend: case __NR_rt_sigtimedwait:
  case __NR_accept: case __NR_accept4: case __NR_connect:
  case __NR_sendto: case __NR_sendmsg: case __NR_recvfrom: case __NR_recvmsg:
    __klee_cancel_in_call(false);
  }
}

#define SYSCALL(name)                                                                              \
  long __klee_enter_##name(long a, long b, long c, long d, long e, long f) {                       \
    heed_cancellation(__NR_##name, b);                                                             \
    return __klee_select_syscall(__NR_##name, a, b, c, d, e, f);                                   \
  }
#include <syscall_names.h>
