// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// Handlers run on raise and kill, wait while blocked, and interrupt sleeps and reads.
#include "inputs/check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

static volatile int calls, sender;
static sigjmp_buf escape;

static int is_blocked(int number) {
  sigset_t set;
  OK(sigprocmask(SIG_BLOCK, NULL, &set));
  return sigismember(&set, number);
}

static void count(int number) { calls += is_blocked(number); }
static void note_sender(int number, siginfo_t *details, void *context) { sender = details->si_pid; }
static void leave(int number) { siglongjmp(escape, 1); }

static void start_timer(void) {
  OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50000}}, NULL));
}

static long milliseconds(void) {
  struct timespec now;
  OK(clock_gettime(CLOCK_MONOTONIC, &now));
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(void) {
  signal(SIGUSR1, count);
  OK(raise(SIGUSR1));
  OK(kill(getpid(), SIGUSR1));
  OK(raise(SIGCHLD));
  assert(calls == 2 && !is_blocked(SIGUSR1) && getpid() == 2 && getppid() == 1);
  FAILS(kill(1 << 30, 0), ESRCH);
  FAILS(kill(getpid(), 99), EINVAL);
  FAILS(sigaction(SIGKILL, &(struct sigaction){.sa_handler = count}, NULL), EINVAL);

  sigset_t set, pending;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  OK(sigprocmask(SIG_BLOCK, &set, NULL));
  raise(SIGUSR1);
  assert(sigwaitinfo(&set, NULL) == SIGUSR1);
  raise(SIGUSR1);
  raise(SIGUSR1);
  assert(!sigpending(&pending) && sigismember(&pending, SIGUSR1) && calls == 2);
  OK(sigprocmask(SIG_UNBLOCK, &set, NULL));
  assert(calls == 3);

  struct sigaction once = {.sa_sigaction = note_sender, .sa_flags = SA_SIGINFO | SA_RESETHAND};
  OK(sigaction(SIGUSR2, &once, NULL));
  kill(getpid(), SIGUSR2);
  assert(sender == getpid() && signal(SIGUSR2, leave) == SIG_DFL);
  if (!sigsetjmp(escape, 1))
    assert(raise(SIGUSR2) && !"the handler does not return");
  assert(!is_blocked(SIGUSR2));

  OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL));
  assert(alarm(100) == 0 && alarm(0) == 100);
  long before = milliseconds();
  struct timespec left;
  start_timer();
  FAILS(nanosleep(&(struct timespec){1000, 0}, &left), EINTR);
  assert(left.tv_sec > 900 && milliseconds() - before >= 50 && time(NULL) > 1700000000);
  int ends[2];
  OK(pipe(ends));
  start_timer();
  FAILS(read(ends[0], ends, 1), EINTR);
  start_timer();
  FAILS(pause(), EINTR);
  assert(calls == 6);
}
