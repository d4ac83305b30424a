// cflags: -frounding-math
// paths: 1
// complete: no
// A thread starts with its creator's rounding mode and flags, and a signal handler with the default.
#include <fenv.h>
#include <klee/klee.h>
#include <pthread.h>
#include <signal.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static void handle(int number) {
  CHECK(fegetround() == FE_TONEAREST && !fetestexcept(FE_OVERFLOW));
  fesetround(FE_TOWARDZERO);
}

static void *work(void *unused) {
  volatile double one = 1;
  CHECK(one + 1e-30 > one && fetestexcept(FE_OVERFLOW));
  fesetround(FE_DOWNWARD);
  return NULL;
}

int main(void) {
  pthread_t thread;
  fesetround(FE_UPWARD);
  feraiseexcept(FE_OVERFLOW);
  signal(SIGUSR1, handle);
  raise(SIGUSR1);
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  CHECK(fegetround() == FE_UPWARD);
  return 0;
}
