/* Where threads meet: one-time initialisation and barriers. */
#include "threads.h"

enum { NOT_STARTED, STARTED, DONE };

/* An initialiser that throws or is cancelled leaves the work to the next caller. */
static void end_attempt(pthread_once_t **once) {
  if (**once == STARTED)
    **once = NOT_STARTED;
  __klee_thread_release(*once);
  __klee_thread_wake(*once);
}

int pthread_once(pthread_once_t *once, void (*initialise)(void)) {
  preempt();
  while (*once == STARTED)
    await(once, NULL);
  __klee_thread_acquire(once);
  if (*once == NOT_STARTED) {
    __attribute__((cleanup(end_attempt))) pthread_once_t *attempt = once;
    *attempt = STARTED;
    initialise();
    *attempt = DONE;
  }
  return 0;
}

/* Rounds order their threads on alternate addresses, as the next may begin before all have left. */
struct barrier {
  unsigned parties, arrived, round;
  char order[2];
};

int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                         unsigned parties) {
  (void)attributes;
  if (!parties)
    return EINVAL;
  *(struct barrier *)barrier = (struct barrier){parties};
  return 0;
}

int pthread_barrier_destroy(pthread_barrier_t *barrier) {
  (void)barrier;
  return 0;
}

int pthread_barrier_wait(pthread_barrier_t *barrier) {
  struct barrier *state = (struct barrier *)barrier;
  preempt();
  const char *order = &state->order[state->round % 2];
  __klee_thread_release(order);
  bool is_last = ++state->arrived == state->parties;
  if (is_last) {
    state->arrived = 0;
    state->round++;
    __klee_thread_wake(order);
  } else {
    /* Unless the thread was woken early, the barrier may be gone by now. */
    unsigned round = state->round;
    do
      await(order, NULL);
    while (can_wake_early() && state->round == round);
  }
  __klee_thread_acquire(order);
  return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}
