// paths: 2
// complete: yes
// The handler of SIGABRT runs, even if the signal is blocked. The program survives if it does not return.
#include <klee/klee.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static sigjmp_buf start;
static int action;

static void handle(int number) {
  if (action == 0)
    _exit(0);
  if (action == 1)
    siglongjmp(start, number);
}

int main(void) {
  static int aborts;
  sigset_t all;
  action = klee_range(0, 3, "action");
  signal(SIGABRT, handle);
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  sigsetjmp(start, 1);
  if (aborts++ < 2)
    abort(); //~ abort
}
