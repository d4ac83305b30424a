/* Semaphores. The C library keeps a named one in a file that it maps. */
#include "threads.h"
#include <bits/local_lim.h>
#include <semaphore.h>

static int fail(int error) {
  errno = error;
  return -1;
}

int sem_init(sem_t *semaphore, int is_shared, unsigned value) {
  (void)is_shared;
  if (value > SEM_VALUE_MAX)
    return fail(EINVAL);
  /* sem_open writes all of it to a file. */
  *semaphore = (sem_t){.__size = {0}};
  semaphore->__align = value;
  return 0;
}

int sem_destroy(sem_t *semaphore) {
  (void)semaphore;
  return 0;
}

int sem_getvalue(sem_t *semaphore, int *value) {
  preempt();
  *value = (int)semaphore->__align;
  return 0;
}

int sem_post(sem_t *semaphore) {
  preempt();
  if (semaphore->__align == SEM_VALUE_MAX)
    return fail(EOVERFLOW);
  semaphore->__align++;
  __klee_thread_release(semaphore);
  __klee_thread_wake(semaphore);
  return 0;
}

static bool take(sem_t *semaphore) {
  if (!semaphore->__align)
    return false;
  semaphore->__align--;
  __klee_thread_acquire(semaphore);
  return true;
}

int sem_trywait(sem_t *semaphore) {
  preempt();
  return take(semaphore) ? 0 : fail(EAGAIN);
}

/* The thread's latest wait. */
static _Thread_local struct {
  const void *semaphore;
  bool is_timed, is_interrupted;
} latest;

void __klee_interrupt_semaphore(int restarts) {
  if (!latest.semaphore || (restarts && !latest.is_timed))
    return;
  latest.is_interrupted = true;
  __klee_thread_wake(latest.semaphore);
}

int __klee_sem_wait(void *semaphore, const struct patience *patience) {
  preempt();
  for (cancellation_point(); !take(semaphore); cancellation_point()) {
    if (!is_valid(patience))
      return fail(EINVAL);
    latest = (typeof(latest)){semaphore, patience != NULL, false};
    if (!await_cancellably(semaphore, patience))
      return fail(ETIMEDOUT);
    /* Another thread may have posted before it sent the signal. */
    if (latest.is_interrupted && !(__klee_has_threads() && ((sem_t *)semaphore)->__align))
      return fail(EINTR);
  }
  return 0;
}

int sem_wait(sem_t *semaphore) { return __klee_sem_wait(semaphore, NULL); }
