/* The waits that give up at a time. One does so only when no thread can run. */
#include "threads.h"
#include <semaphore.h>

enum { SECOND = 1000000000 };

/* The POSIX model has these, unless the clock is the host's. */
__attribute__((weak)) void __klee_await_date(void);
__attribute__((weak)) void __klee_pass_time(long long nanoseconds);

static long long nanoseconds_left(const struct patience *patience) {
  struct timespec now;
  clock_gettime(patience->clock, &now);
  long long seconds = (long long)patience->until->tv_sec - now.tv_sec;
  long long nanoseconds =
      (seconds < SECOND ? seconds : SECOND) * SECOND + patience->until->tv_nsec - now.tv_nsec;
  return seconds < 0 || nanoseconds < 0 ? 0 : nanoseconds;
}

bool __klee_wait_until(const void *channel, const struct patience *patience) {
  if (__klee_await_date)
    __klee_await_date();
  long long nanoseconds = nanoseconds_left(patience);
  if (!nanoseconds)
    return false;
  if (await_for(channel, nanoseconds))
    return true;
  /* The caller may look at the clock, which must then have reached the time. To sleep in the
   * model would be to wait a second time, and let threads with later deadlines go first. */
  if (__klee_pass_time)
    __klee_pass_time(nanoseconds_left(patience));
  else
    clock_nanosleep(patience->clock, TIMER_ABSTIME, patience->until, NULL);
  return false;
}

int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time) {
  return __klee_mutex_lock(mutex, UNTIL(clock, time));
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time) {
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}

int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *time) {
  return __klee_cond_wait(cond, mutex, UNTIL(clock, time));
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                           const struct timespec *time) {
  return pthread_cond_clockwait(cond, mutex, __klee_cond_clock(cond), time);
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *time) {
  return __klee_rwlock_lock(lock, false, UNTIL(CLOCK_REALTIME, time));
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *time) {
  return __klee_rwlock_lock(lock, true, UNTIL(CLOCK_REALTIME, time));
}

int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
  return __klee_sem_wait(semaphore, UNTIL(CLOCK_REALTIME, time));
}
