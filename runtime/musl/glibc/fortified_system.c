/* What _FORTIFY_SOURCE makes of the other calls that fill a buffer. */
#include "wrappers.h"
#include <linux/limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <syslog.h>
#include <unistd.h>

FORTIFIED(ssize_t, readlink, (const char *path, char *to, size_t size, size_t room), size,
          (path, to, size))
FORTIFIED(ssize_t, readlinkat, (int base, const char *path, char *to, size_t size, size_t room),
          size, (base, path, to, size))
FORTIFIED(char *, realpath, (const char *path, char *to, size_t room), PATH_MAX, (path, to))
FORTIFIED(char *, getcwd, (char *to, size_t size, size_t room), size, (to, size))
FORTIFIED(int, ttyname_r, (int file, char *to, size_t size, size_t room), size, (file, to, size))
FORTIFIED(int, gethostname, (char *to, size_t size, size_t room), size, (to, size))
FORTIFIED(int, getdomainname, (char *to, size_t size, size_t room), size, (to, size))
FORTIFIED(int, getlogin_r, (char *to, size_t size, size_t room), size, (to, size))
FORTIFIED(size_t, confstr, (int name, char *to, size_t size, size_t room), size, (name, to, size))
FORTIFIED(int, getgroups, (int count, gid_t *to, size_t room), count < 0 ? 0 : count * sizeof *to,
          (count, to))
FORTIFIED(int, poll, (struct pollfd * files, nfds_t count, int timeout, size_t room),
          count * sizeof *files, (files, count, timeout))
FORTIFIED(int, ppoll,
          (struct pollfd * files, nfds_t count, const struct timespec *timeout,
           const sigset_t *blocked, size_t room),
          count * sizeof *files, (files, count, timeout, blocked))
FORTIFIED(ssize_t, recv, (int socket, void *to, size_t size, size_t room, int flags), size,
          (socket, to, size, flags))
FORTIFIED(ssize_t, recvfrom,
          (int socket, void *to, size_t size, size_t room, int flags, struct sockaddr *sender,
           socklen_t *sender_size),
          size, (socket, to, size, flags, sender, sender_size))

long __fdelt_chk(long descriptor) {
  if ((unsigned long)descriptor >= FD_SETSIZE)
    REPORT_OVERFLOW("fd_set overflow");
  return descriptor / NFDBITS;
}

ALIAS(__fdelt_warn, __fdelt_chk);

void __vsyslog_chk(int priority, int, const char *format, va_list arguments) {
  vsyslog(priority, format, arguments);
}

void __syslog_chk(int priority, int, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsyslog(priority, format, arguments);
  va_end(arguments);
}
