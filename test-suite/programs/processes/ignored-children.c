// paths: 1
// complete: yes
// The end of a child leaves no SIGCHLD pending in a parent that ignores it.
#include <klee/klee.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  sigset_t set;
  sigfillset(&set);
  sigprocmask(SIG_BLOCK, &set, NULL);
  signal(SIGCHLD, SIG_IGN);
  if (fork() == 0)
    _exit(0);
  if (wait(NULL) != -1 || sigpending(&set) != 0 || sigismember(&set, SIGCHLD))
    klee_abort();
  return 0;
}
