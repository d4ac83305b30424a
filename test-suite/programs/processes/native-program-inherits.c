// paths: 1
// complete: yes
// stderr: /bin/sh
// A program without bitcode gets the closed streams, signal settings, mask and limits of its process.
#include <fcntl.h>
#include <klee/klee.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

/* The status of a shell, in a child that first does the change. */
#define STATUS(change, command)                                                                    \
  ({                                                                                               \
    int status;                                                                                    \
    if (fork() == 0) {                                                                             \
      change;                                                                                      \
      execl("/bin/sh", "sh", "-c", command, NULL);                                                 \
      _exit(127);                                                                                  \
    }                                                                                              \
    wait(&status);                                                                                 \
    status;                                                                                        \
  })

static void block(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  sigprocmask(SIG_BLOCK, &set, NULL);
}

static void limit_descriptors(rlim_t count) {
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, count});
}

int main(void) {
  CHECK(STATUS(, "test -e /dev/fd/1") == 0);
  CHECK(STATUS(close(1), "test ! -e /dev/fd/1 && test -e /dev/fd/2") == 0);
  CHECK(STATUS(fcntl(0, F_SETFD, FD_CLOEXEC), "test ! -e /dev/fd/0") == 0);
  CHECK(STATUS(umask(027), "test $(umask) = 0027") == 0);
  CHECK(STATUS(limit_descriptors(50), "test $(ulimit -n) = 50") == 0);
  CHECK(WTERMSIG(STATUS(, "kill -USR1 $$")) == SIGUSR1);
  CHECK(STATUS(signal(SIGUSR1, SIG_IGN), "kill -USR1 $$") == 0);
  CHECK(STATUS(block(SIGUSR1), "kill -USR1 $$") == 0);
  return 0;
}
