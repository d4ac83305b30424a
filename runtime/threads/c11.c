/* C11's threads. As in glibc, each type has the layout of its POSIX counterpart. */
#include "threads.h"
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

static int outcome(int error) {
  return error == 0           ? thrd_success
         : error == EBUSY     ? thrd_busy
         : error == ETIMEDOUT ? thrd_timedout
                              : thrd_error;
}

struct task {
  thrd_start_t start;
  void *argument;
};

static void *run_task(void *record) {
  struct task task = *(struct task *)record;
  free(record);
  return (void *)(intptr_t)task.start(task.argument);
}

int thrd_create(thrd_t *id, thrd_start_t start, void *argument) {
  struct task *task = malloc(sizeof *task);
  *task = (struct task){start, argument};
  return outcome(pthread_create(id, NULL, run_task, task));
}

int thrd_join(thrd_t id, int *result) {
  void *value;
  int error = pthread_join(id, &value);
  if (result && !error)
    *result = (intptr_t)value;
  return outcome(error);
}

void thrd_exit(int result) { pthread_exit((void *)(intptr_t)result); }
int thrd_detach(thrd_t id) { return outcome(pthread_detach(id)); }
thrd_t thrd_current(void) { return pthread_self(); }
int thrd_equal(thrd_t one, thrd_t other) { return one == other; }
void thrd_yield(void) { __klee_thread_yield(); }

int thrd_sleep(const struct timespec *span, struct timespec *left) {
  int error = clock_nanosleep(CLOCK_REALTIME, 0, span, left);
  return error == 0 ? 0 : error == EINTR ? -1 : -2;
}

int mtx_init(mtx_t *mutex, int kind) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_settype(&attributes,
                            kind & mtx_recursive ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL);
  return outcome(pthread_mutex_init((void *)mutex, &attributes));
}

void mtx_destroy(mtx_t *mutex) { pthread_mutex_destroy((void *)mutex); }
int mtx_lock(mtx_t *mutex) { return outcome(pthread_mutex_lock((void *)mutex)); }
int mtx_trylock(mtx_t *mutex) { return outcome(pthread_mutex_trylock((void *)mutex)); }
int mtx_unlock(mtx_t *mutex) { return outcome(pthread_mutex_unlock((void *)mutex)); }

int mtx_timedlock(mtx_t *mutex, const struct timespec *time) {
  return outcome(pthread_mutex_timedlock((void *)mutex, time));
}

int cnd_init(cnd_t *cond) { return outcome(pthread_cond_init((void *)cond, NULL)); }
void cnd_destroy(cnd_t *cond) { pthread_cond_destroy((void *)cond); }
int cnd_signal(cnd_t *cond) { return outcome(pthread_cond_signal((void *)cond)); }
int cnd_broadcast(cnd_t *cond) { return outcome(pthread_cond_broadcast((void *)cond)); }

int cnd_wait(cnd_t *cond, mtx_t *mutex) {
  return outcome(pthread_cond_wait((void *)cond, (void *)mutex));
}

int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *time) {
  return outcome(pthread_cond_timedwait((void *)cond, (void *)mutex, time));
}

void call_once(once_flag *flag, void (*function)(void)) { pthread_once((void *)flag, function); }

int tss_create(tss_t *key, tss_dtor_t destroy) { return outcome(pthread_key_create(key, destroy)); }
void tss_delete(tss_t key) { pthread_key_delete(key); }
void *tss_get(tss_t key) { return pthread_getspecific(key); }
int tss_set(tss_t key, void *value) { return outcome(pthread_setspecific(key, value)); }
