// klee: --posix-runtime
// paths: 1
// complete: yes
// Each queued signal has its own value, and a handler knows when it is on the alternate stack.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static char room[1 << 16];
static sigjmp_buf outside;
static volatile int values;

static int stack_flags(void) {
  stack_t stack;
  sigaltstack(NULL, &stack);
  return stack.ss_flags;
}

static void handle(int number, siginfo_t *information, void *context) {
  assert(information->si_code == SI_QUEUE && information->si_pid == getpid());
  values = 10 * values + information->si_value.sival_int;
  assert(stack_flags() == SS_ONSTACK);
  assert(sigaltstack(&(stack_t){room, 0, sizeof room}, NULL) == -1 && errno == EPERM);
  if (values > 100)
    siglongjmp(outside, 1);
}

int main(void) {
  sigaltstack(&(stack_t){room, 0, sizeof room}, NULL);
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGRTMIN, &action, NULL);
  sigset_t all, none;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &none);
  sigqueue(getpid(), SIGRTMIN, (union sigval){1});
  sigqueue(getpid(), SIGRTMIN, (union sigval){2});
  sigprocmask(SIG_SETMASK, &none, NULL);
  assert(values == 12 && stack_flags() == 0);
  if (!sigsetjmp(outside, 1))
    sigqueue(getpid(), SIGRTMIN, (union sigval){3});
  assert(values == 123 && stack_flags() == 0);
}
