/* System calls that glibc wraps and musl does not. Left undefined, they would act on the host. */
#include "optional_argument.h"
#include "syscall.h"
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>

int fcntl64(int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  unsigned long argument = va_arg(arguments, unsigned long);
  va_end(arguments);
  return fcntl(descriptor, command, argument);
}

#ifdef __i386__
ALIAS(__fcntl_time64, fcntl64);
#endif

int statx(int base, const char *path, int flags, unsigned mask, void *status) {
  return syscall(SYS_statx, base, path, flags, mask, status);
}

int renameat2(int old_base, const char *old_path, int new_base, const char *new_path,
              unsigned flags) {
  return syscall(SYS_renameat2, old_base, old_path, new_base, new_path, flags);
}

int execveat(int base, const char *path, char *const *argv, char *const *envp, int flags) {
  return syscall(SYS_execveat, base, path, argv, envp, flags);
}

int close_range(unsigned first, unsigned last, int flags) {
  return syscall(SYS_close_range, first, last, flags);
}

void closefrom(int first) { close_range(first < 0 ? 0 : first, UINT_MAX, 0); }

ssize_t preadv2(int descriptor, const struct iovec *parts, int count, off_t offset, int flags) {
  if (flags)
    return syscall(SYS_preadv2, descriptor, parts, count, offset, 0, flags);
  return offset == -1 ? readv(descriptor, parts, count) : preadv(descriptor, parts, count, offset);
}

ssize_t pwritev2(int descriptor, const struct iovec *parts, int count, off_t offset, int flags) {
  if (flags)
    return syscall(SYS_pwritev2, descriptor, parts, count, offset, 0, flags);
  return offset == -1 ? writev(descriptor, parts, count)
                      : pwritev(descriptor, parts, count, offset);
}

#ifndef __i386__
ALIAS(preadv64v2, preadv2);
ALIAS(pwritev64v2, pwritev2);
#endif

int tgkill(pid_t process, pid_t thread, int signal) {
  return syscall(SYS_tgkill, process, thread, signal);
}

int pidfd_open(pid_t process, unsigned flags) { return syscall(SYS_pidfd_open, process, flags); }

int pidfd_send_signal(int descriptor, int signal, void *details, unsigned flags) {
  return syscall(SYS_pidfd_send_signal, descriptor, signal, details, flags);
}

int getcpu(unsigned *processor, unsigned *node) { return syscall(SYS_getcpu, processor, node, 0); }
