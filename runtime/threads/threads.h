/* POSIX threads over the engine's scheduler, with glibc's layouts.
 *
 * A thread loses the processor only inside the calls below, so the code between two of them is
 * atomic and needs no locks of its own. */
#ifndef KLEE_THREADS_H
#define KLEE_THREADS_H

#include "cancel.h"
#include "musl/glibc/float_environment.h"
#include "scheduler.h"
#include "signals.h"
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <time.h>

struct thread {
  struct thread *older;
  void *(*start)(void *);
  /* Each is null once the thread no longer keeps a block from being a leak. */
  void *argument, *result;
  size_t stack_size;
  /* What its creator's was. */
  struct float_environment floats;
  bool is_detached, is_finished, is_joined, has_joiner;
  bool is_cancelled, refuses_cancellation, is_cancelled_at_once;
  /* The channel of the cancellation point that it waits in. */
  const void *awaited;
  struct thread_signals signals;
};
extern _Thread_local struct thread *__klee_current_thread;

/* When a wait gives up; a null pointer stands for never. `wait` is a pointer so that a program with no
 * timed waits links no clock. */
struct patience {
  bool (*wait)(const void *channel, const struct patience *patience);
  clockid_t clock;
  const struct timespec *until;
};

bool __klee_wait_until(const void *channel, const struct patience *patience);

#define UNTIL(clock, time) (&(struct patience){__klee_wait_until, clock, time})

static inline void preempt(void) {
  begin_pause(NULL);
  __klee_thread_preempt();
  resume_thread();
}

static inline bool await_for(const void *channel, long long nanoseconds) {
  begin_pause(channel);
  bool was_woken = __klee_wait_with_timer ? __klee_wait_with_timer(channel, nanoseconds)
                                          : __klee_thread_wait(channel, nanoseconds);
  resume_thread();
  return was_woken;
}

static inline bool can_wake_early(void) {
  return __klee_wait_with_timer || (__klee_has_woken_by_signal && __klee_has_woken_by_signal());
}

/* Whether the thread did not give up. Timers and signals wake it too, so it must look again. */
static inline bool await(const void *channel, const struct patience *patience) {
  return patience ? patience->wait(channel, patience) : await_for(channel, WAIT_FOREVER);
}

/* Null unless the program links cancellation. */
__attribute__((weak)) bool __klee_is_cancelled(void);
__attribute__((weak)) bool __klee_await_cancellably(const void *, const struct patience *);

/* The same as await, but a cancellation wakes the thread too. */
static inline bool await_cancellably(const void *channel, const struct patience *patience) {
  return (__klee_await_cancellably ?: await)(channel, patience);
}

static inline bool is_valid(const struct patience *patience) {
  return !patience || (unsigned long)patience->until->tv_nsec < 1000000000;
}

int __klee_mutex_lock(pthread_mutex_t *mutex, const struct patience *patience);
int __klee_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct patience *patience);
int __klee_rwlock_lock(pthread_rwlock_t *lock, bool is_writer, const struct patience *patience);
int __klee_sem_wait(void *semaphore, const struct patience *patience);
clockid_t __klee_cond_clock(const pthread_cond_t *cond);

/* Set once a key has a destructor; a thread calls it as it ends. */
extern void (*__klee_destroy_keys)(void);
/* Set once a thread has a cleanup handler. It returns only if the running thread has none. */
extern void (*__klee_run_cleanups)(void *result);

#endif
