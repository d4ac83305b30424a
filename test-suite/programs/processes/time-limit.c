// each-cflags: -O0 | -m32
// paths: 1
// complete: yes
// A parent's timers expire in order while its child sleeps, and the child inherits none.
#include <errno.h>
#include <klee/klee.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int order;

static void note(int number, siginfo_t *information, void *context) {
  order = 10 * order + information->si_value.sival_int;
}

static void start_timer(int digit, long milliseconds) {
  struct sigevent event = {.sigev_signo = SIGUSR1, .sigev_value.sival_int = digit};
  struct itimerspec once = {.it_value.tv_nsec = milliseconds * 1000000};
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &once, NULL) != 0)
    klee_abort();
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO}, NULL);
  start_timer(2, 400);
  start_timer(1, 100);
  pid_t child = fork();
  if (child == 0)
    _exit(sleep(30));
  int status;
  while (order < 10)
    if (wait(&status) != -1 || errno != EINTR)
      klee_abort();
  if (order != 12 || kill(child, SIGTERM) != 0 || wait(&status) != child || WTERMSIG(status) != SIGTERM)
    klee_abort();
}
