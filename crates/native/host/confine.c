/* Confines a server with the engine's seccomp filter. The filter passes every call that might do
 * harm to the server's supervisor, which denies it and leaves its number for the next reply. */
#include "host.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

/* One more than the number of the first call denied since the last reply, or 0. A server shares it
 * with its supervisor. */
static _Atomic uint64_t *denial;

bool prepare_for_denials(void) {
  denial = (void *)syscall(SYS_mmap, NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                           -1, 0);
  return denial != MAP_FAILED;
}

uint64_t take_denial(void) { return atomic_exchange(denial, 0); }

int confine(struct bytes filter, int supervisor) {
  struct sock_fprog program = {filter.length / sizeof(struct sock_filter), (void *)filter.start};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    return errno;
  int listener =
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
  if (listener < 0)
    return errno;
  int error = send_descriptor(supervisor, listener) ? 0 : errno;
  close(listener);
  return error;
}

/* Reads what it can of the `size` bytes at `address` in the caller, and leaves the rest alone. */
static void read_argument(const struct seccomp_notif *call, uint64_t address, void *to,
                          size_t size) {
  size_t in_page = PAGE - address % PAGE < size ? PAGE - address % PAGE : size;
  struct iovec parts[] = {{(void *)address, in_page},
                          {(void *)(address + in_page), size - in_page}};
  process_vm_readv(call->pid, &(struct iovec){to, size}, 1, parts, 2, 0);
}

static bool is_sink(const struct seccomp_notif *call, uint64_t path) {
  char name[sizeof "/dev/null"];
  memset(name, '?', sizeof name);
  read_argument(call, path, name, sizeof name);
  return !memcmp(name, "/dev/null", sizeof name) || !memcmp(name, "/dev/zero", sizeof name) ||
         !memcmp(name, "/dev/full", sizeof name);
}

/* The C library tries nscd's socket before it reads /etc/passwd, and mostly finds none. */
static bool connects_to_nothing(const struct seccomp_notif *call) {
  struct {
    struct sockaddr_un address;
    char terminator;
  } name = {0};
  size_t size = (socklen_t)call->data.args[2];
  if (size > sizeof name.address)
    return false;
  read_argument(call, call->data.args[1], &name.address, size);
  return name.address.sun_family == AF_UNIX && name.address.sun_path[0] == '/' &&
         access(name.address.sun_path, F_OK) != 0 && errno == ENOENT;
}

static bool is_harmless(const struct seccomp_notif *call, pid_t server) {
  pid_t target = call->data.args[0];
  switch (call->data.nr) {
  case SYS_open:
  case SYS_creat:
    return is_sink(call, call->data.args[0]);
  case SYS_openat:
    return is_sink(call, call->data.args[1]);
  case SYS_kill:
  case SYS_rt_sigqueueinfo:
    return target == 0 || (target != -1 && getsid(abs(target)) == server);
  default:
    return false;
  }
}

void judge_call(int listener, pid_t server) {
  struct seccomp_notif call = {0};
  /* This fails if the caller has died meanwhile, and so may the answer. */
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
    return;
  struct seccomp_notif_resp answer = {.id = call.id};
  if (is_harmless(&call, server)) {
    answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } else if (call.data.nr == SYS_connect && connects_to_nothing(&call)) {
    answer.error = -ENOENT;
  } else {
    answer.error = -EACCES;
    atomic_compare_exchange_strong(denial, &(uint64_t){0}, (uint64_t)(uint32_t)call.data.nr + 1);
  }
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
