// klee: --max-preemptions=1
// complete: no
// no-replay: the schedule cannot be forced natively
// An update made of two atomic steps is lost in some schedule, though there is no data race.
#include <assert.h>
#include <pthread.h>

static _Atomic int counter;

static void *count(void *unused) {
  counter = counter + 1;
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, count, NULL);
  count(NULL);
  pthread_join(thread, NULL);
  assert(counter == 2); //~ assert
  return 0;
}
// RUN: error=$(ls out/*.assert.err); \
// RUN:   %klee --replay-ktest-file="${error%%.assert.err}.ktest" program.bc 2>&1 | grep 'ASSERTION FAIL'
