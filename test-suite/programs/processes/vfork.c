// status: 2
// A child of vfork writes to its parent's memory until it execs or ends, but has its own descriptors
// and signals.
#include <errno.h>
#include <fcntl.h>
#include <klee/klee.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static int level;
static char *block;

int main(int argc, char **argv) {
  if (argc > 1)
    return 0;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  raise(SIGUSR1);
  dup2(0, 9);
  int error = 0, table[4] = {0}, wanted = klee_range(0, 5, "wanted");
  if (vfork() == 0) {
    close(9);
    execl("/absent", "absent", NULL);
    error = errno;
    _exit(127);
  }
  CHECK(error == ENOENT && errno == ENOENT && fcntl(9, F_GETFD) == 0);
  if (vfork() == 0) {
    level = wanted;
    block = malloc(1);
    execl("/proc/self/exe", "again", "now", NULL);
    _exit(127);
  }
  free(block);
  CHECK(sigwaitinfo(&set, NULL) == SIGUSR1);
  while (wait(NULL) > 0)
    continue;
  return table[level]; //~ ptr
}
