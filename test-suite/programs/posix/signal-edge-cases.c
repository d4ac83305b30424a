// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// The order of handlers, what discards a pending signal, and what timers and waits report.
#include "inputs/check.h"
#include <signal.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>

static volatile int order;

static void note(int number) { order = 100 * order + number; }

static int is_pending(int number) {
  sigset_t set;
  OK(sigpending(&set));
  return sigismember(&set, number);
}

int main(void) {
  sigset_t all;
  sigfillset(&all);
  signal(SIGUSR1, note);
  signal(SIGUSR2, note);
  OK(sigprocmask(SIG_BLOCK, &all, NULL));
  OK(raise(SIGUSR1) | raise(SIGUSR2) | raise(SIGCHLD));
  assert(is_pending(SIGCHLD) && signal(SIGCHLD, SIG_DFL) == SIG_DFL && !is_pending(SIGCHLD));
  // The second handler interrupts the first before that has begun.
  OK(sigprocmask(SIG_UNBLOCK, &all, NULL));
  assert(order == 100 * SIGUSR2 + SIGUSR1);

  struct sigaction action = {.sa_handler = note, .sa_mask = all};
  OK(sigaction(SIGUSR1, &action, NULL));
  OK(sigaction(SIGUSR1, NULL, &action));
  assert(!sigismember(&action.sa_mask, SIGKILL));

  static char room[1 << 16];
  stack_t stack = {room, SS_DISABLE, sizeof room};
  OK(sigaltstack(&stack, NULL));
  OK(sigaltstack(NULL, &stack));
  assert(!stack.ss_sp && !stack.ss_size);
  FAILS(sigaltstack(&(stack_t){room, 64, sizeof room}, NULL), EINVAL);

  // The time left is rounded to the nearest second.
  OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {101, 400000}}, NULL));
  assert(alarm(100) <= 101);
  OK(setitimer(ITIMER_REAL, NULL, NULL));
  assert(alarm(0) == 0);

  struct timeval span = {0, 1000};
  OK(select(0, NULL, NULL, NULL, &span));
  assert(span.tv_sec == 0 && span.tv_usec == 0);

  clockid_t own;
  struct timespec now;
  OK(clock_getcpuclockid(0, &own));
  OK(clock_gettime(own, &now));
  FAILS(clock_gettime(10, &now), EINVAL);
}
