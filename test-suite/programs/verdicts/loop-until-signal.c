// status: 3
// The timer natively ends this loop, so it is no bug.
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t has_rung;
static void ring(int number) { has_rung = number; }

int main(void) {
  signal(SIGALRM, ring);
  alarm(1);
  while (!has_rung) {}
}
