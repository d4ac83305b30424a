/* Read-write locks, which prefer readers as glibc's do. */
#include "threads.h"
#include <string.h>

/* Readers release on `readers` and writers on `writer`, so two readers are not ordered. */
struct rwlock {
  unsigned readers, writer;
};

int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes) {
  (void)attributes;
  memset(lock, 0, sizeof *lock);
  return 0;
}

int pthread_rwlock_destroy(pthread_rwlock_t *lock) {
  (void)lock;
  return 0;
}

static bool take(struct rwlock *lock, bool is_writer) {
  if (lock->writer || (is_writer && lock->readers))
    return false;
  __klee_thread_acquire(&lock->writer);
  if (is_writer) {
    __klee_thread_acquire(&lock->readers);
    lock->writer = __klee_thread_self() + 1;
  } else {
    lock->readers++;
  }
  return true;
}

int __klee_rwlock_lock(pthread_rwlock_t *lock, bool is_writer, const struct patience *patience) {
  preempt();
  while (!take((struct rwlock *)lock, is_writer)) {
    if (((struct rwlock *)lock)->writer == __klee_thread_self() + 1)
      return EDEADLK;
    if (!is_valid(patience))
      return EINVAL;
    if (!await(lock, patience))
      return ETIMEDOUT;
  }
  return 0;
}

static int try_lock(pthread_rwlock_t *lock, bool is_writer) {
  preempt();
  return take((struct rwlock *)lock, is_writer) ? 0 : EBUSY;
}

int pthread_rwlock_rdlock(pthread_rwlock_t *lock) { return __klee_rwlock_lock(lock, false, NULL); }
int pthread_rwlock_wrlock(pthread_rwlock_t *lock) { return __klee_rwlock_lock(lock, true, NULL); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) { return try_lock(lock, false); }
int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) { return try_lock(lock, true); }

int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
  struct rwlock *state = (struct rwlock *)lock;
  if (state->writer) {
    state->writer = 0;
    __klee_thread_release(&state->writer);
  } else if (state->readers) {
    state->readers--;
    __klee_thread_release(&state->readers);
  } else {
    return EPERM;
  }
  __klee_thread_wake(lock);
  return 0;
}
