/* Mutexes and spin locks. */
#include "threads.h"
#include <string.h>

static int self(void) { return (int)__klee_thread_self() + 1; }

int pthread_mutexattr_init(pthread_mutexattr_t *attributes) {
  attributes->__align = PTHREAD_MUTEX_NORMAL;
  return 0;
}

int pthread_mutexattr_destroy(pthread_mutexattr_t *attributes) {
  (void)attributes;
  return 0;
}

int pthread_mutexattr_settype(pthread_mutexattr_t *attributes, int kind) {
  if (kind < PTHREAD_MUTEX_NORMAL || kind > PTHREAD_MUTEX_ADAPTIVE_NP)
    return EINVAL;
  attributes->__align = kind;
  return 0;
}

int pthread_mutexattr_gettype(const pthread_mutexattr_t *attributes, int *kind) {
  *kind = attributes->__align & 3;
  return 0;
}

int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
  memset(mutex, 0, sizeof *mutex);
  return attributes ? pthread_mutexattr_gettype(attributes, &mutex->__data.__kind) : 0;
}

int pthread_mutex_destroy(pthread_mutex_t *mutex) { return mutex->__data.__count ? EBUSY : 0; }

static bool take(pthread_mutex_t *mutex) {
  bool is_ours = mutex->__data.__owner == self();
  if (mutex->__data.__count && !(is_ours && mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE))
    return false;
  mutex->__data.__owner = self();
  mutex->__data.__count++;
  __klee_thread_acquire(mutex);
  return true;
}

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
  preempt();
  return take(mutex) ? 0 : EBUSY;
}

int __klee_mutex_lock(pthread_mutex_t *mutex, const struct patience *patience) {
  preempt();
  while (!take(mutex)) {
    if (mutex->__data.__kind == PTHREAD_MUTEX_ERRORCHECK && mutex->__data.__owner == self())
      return EDEADLK;
    if (!is_valid(patience))
      return EINVAL;
    if (!await(mutex, patience))
      return ETIMEDOUT;
  }
  return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) { return __klee_mutex_lock(mutex, NULL); }

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  int kind = mutex->__data.__kind;
  bool knows_owner = kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK;
  if (knows_owner && mutex->__data.__owner != self())
    return EPERM;
  if (mutex->__data.__count && !--mutex->__data.__count) {
    mutex->__data.__owner = 0;
    __klee_thread_release(mutex);
    __klee_thread_wake(mutex);
  }
  return 0;
}

int pthread_spin_init(pthread_spinlock_t *lock, int is_shared) {
  (void)is_shared;
  return *lock = 0;
}

int pthread_spin_destroy(pthread_spinlock_t *lock) {
  (void)lock;
  return 0;
}

int pthread_spin_trylock(pthread_spinlock_t *lock) {
  preempt();
  if (*lock)
    return EBUSY;
  *lock = 1;
  __klee_thread_acquire((void *)lock);
  return 0;
}

int pthread_spin_lock(pthread_spinlock_t *lock) {
  while (pthread_spin_trylock(lock))
    await((void *)lock, NULL);
  return 0;
}

int pthread_spin_unlock(pthread_spinlock_t *lock) {
  __klee_thread_release((void *)lock);
  __klee_thread_wake((void *)lock);
  return *lock = 0;
}
