// paths: 1
// complete: yes
// A sleep ends although another process never waits.
#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int status_after_sleep(void (*work)(void)) {
  int child = fork(), status;
  if (child == 0) {
    work();
    _exit(0);
  }
  usleep(150000);
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  return status;
}

static void spin(void) {
  for (;;)
    ;
}

static void yield(void) {
  for (;;)
    sched_yield();
}

int main(void) {
  assert(WTERMSIG(status_after_sleep(spin)) == SIGKILL);
  assert(WTERMSIG(status_after_sleep(yield)) == SIGKILL);
}
