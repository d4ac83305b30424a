// Locks taken in two orders deadlock only after a preemption; the test replays in the engine.
// RUN: %clang %s -o faulty.bc && %clang -DCORRECT %s -o correct.bc
// RUN: %klee faulty.bc 2>&1 | not grep ERROR
// RUN: %klee --max-preemptions=9 correct.bc 2>&1 | grep 'exploration complete'
// RUN: not ls klee-last/*.err
// RUN: %klee --max-preemptions=1 --output-dir=out faulty.bc && cat out/*.deadlock.err | %check
// CHECK: Error: deadlock: every thread is waiting
// CHECK: thread 0 waits in:
// CHECK: in main()
// CHECK: thread 1 waits in:
// CHECK: in other(
// RUN: error=$(ls out/*.deadlock.err | head -1); \
// RUN:   %klee --replay-ktest-file="${error%%.deadlock.err}.ktest" faulty.bc 2>&1 | grep deadlock:
// RUN: %klee --compat --libc=musl faulty.bc 2>&1 | grep 'starting a thread'
#include <pthread.h>

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;

static void take_both(pthread_mutex_t *first, pthread_mutex_t *second) {
  pthread_mutex_lock(first);
  pthread_mutex_lock(second);
  pthread_mutex_unlock(second);
  pthread_mutex_unlock(first);
}

static void *other(void *unused) {
#ifdef CORRECT
  take_both(&left, &right);
#else
  take_both(&right, &left);
#endif
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, other, NULL);
  take_both(&left, &right);
  return pthread_join(thread, NULL);
}
