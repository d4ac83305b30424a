/* Condition variables. A signal wakes the thread that has waited longest; none wakes spuriously. */
#include "threads.h"
#include "verdict.h"
#include <string.h>

struct waiter {
  struct waiter *next;
  bool is_signalled;
};

struct condition {
  struct waiter *first;
  clockid_t clock;
};

int pthread_condattr_init(pthread_condattr_t *attributes) {
  return pthread_condattr_setclock(attributes, CLOCK_REALTIME);
}

int pthread_condattr_destroy(pthread_condattr_t *attributes) {
  (void)attributes;
  return 0;
}

int pthread_condattr_setclock(pthread_condattr_t *attributes, clockid_t clock) {
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
    return EINVAL;
  attributes->__align = clock;
  return 0;
}

int pthread_cond_init(pthread_cond_t *cond, const pthread_condattr_t *attributes) {
  memset(cond, 0, sizeof *cond);
  /* The C library's pthread_condattr_setpshared sets the sign. */
  if (attributes && attributes->__align < 0)
    __klee_unmodelled("condition variables that processes share");
  ((struct condition *)cond)->clock = attributes ? attributes->__align : CLOCK_REALTIME;
  return 0;
}

int pthread_cond_destroy(pthread_cond_t *cond) {
  return ((struct condition *)cond)->first ? EBUSY : 0;
}

clockid_t __klee_cond_clock(const pthread_cond_t *cond) {
  return ((const struct condition *)cond)->clock;
}

/* The link that points to `waiter`, or with null the end of the queue. */
static struct waiter **link_to(pthread_cond_t *cond, const struct waiter *waiter) {
  struct waiter **link = &((struct condition *)cond)->first;
  while (*link != waiter)
    link = &(*link)->next;
  return link;
}

int __klee_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                     const struct patience *patience) {
  if (!is_valid(patience))
    return EINVAL;
  preempt();
  int error = pthread_mutex_unlock(mutex);
  if (error)
    return error;
  __klee_leave_unchecked("spurious wake-ups, and waiters woken out of turn");
  struct waiter waiter = {0};
  *link_to(cond, NULL) = &waiter;
  while (await_cancellably(&waiter, patience) && !waiter.is_signalled)
    if (__klee_is_cancelled && __klee_is_cancelled())
      break;
  if (!waiter.is_signalled)
    *link_to(cond, &waiter) = waiter.next;
  pthread_mutex_lock(mutex);
  if (!waiter.is_signalled)
    cancellation_point();
  return waiter.is_signalled ? 0 : ETIMEDOUT;
}

int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) {
  return __klee_cond_wait(cond, mutex, NULL);
}

static bool signal_first(struct condition *condition) {
  struct waiter *waiter = condition->first;
  if (waiter) {
    condition->first = waiter->next;
    waiter->is_signalled = true;
    __klee_thread_wake(waiter);
  }
  return waiter;
}

int pthread_cond_signal(pthread_cond_t *cond) {
  preempt();
  signal_first((struct condition *)cond);
  return 0;
}

int pthread_cond_broadcast(pthread_cond_t *cond) {
  preempt();
  while (signal_first((struct condition *)cond)) {
  }
  return 0;
}
