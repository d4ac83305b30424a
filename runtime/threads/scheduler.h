/* The engine's scheduler. Threads are numbered from 0, the first one. */
#ifndef KLEE_SCHEDULER_H
#define KLEE_SCHEDULER_H

#include <stddef.h>

/* `start` must not return. Everything before the call happens before the new thread. */
void __klee_thread_create(void (*start)(void *), void *argument);
/* Tells the summary if the callers have destructors, which glibc would now run. */
void __klee_thread_abandon_frames(void);
/* Runs the cleanups of all frames. Returns if the first frame has none, which must end the thread.
 */
void __klee_thread_unwind(const void *exception);
/* From now on, the thread's thread-local variables keep no block from being a leak. */
void __klee_thread_retire(void);
_Noreturn void __klee_thread_exit(void);
unsigned __klee_thread_self(void);
/* Whether the path has ever started a thread. */
int __klee_has_threads(void);

/* Blocks until `channel` is woken, and returns 1. Once no thread can run, the one with the shortest
 * wait in nanoseconds gives up, and returns 0; if all wait forever, that is a deadlock. */
#define WAIT_FOREVER (-1LL)
int __klee_thread_wait(const void *channel, long long nanoseconds);
void __klee_thread_wake(const void *channel);
/* The POSIX model's, if the program can set a timer. It also returns 1 once that has expired. */
__attribute__((__weak__)) int __klee_wait_with_timer(const void *channel, long long nanoseconds);

/* Lets the next thread run. */
void __klee_thread_yield(void);
/* Of the running thread, in bytes. */
void __klee_set_stack_size(size_t size);

/* A point at which another schedule may switch threads. */
void __klee_thread_preempt(void);

/* What a thread did before a release happens before what follows a later acquire of the address. */
void __klee_thread_release(const void *address);
void __klee_thread_acquire(const void *address);

/* The threads' archive has this, if the program can start one. A child of fork calls it. */
__attribute__((__weak__)) void __klee_forget_other_threads(void);
/* The same if it can wait for a semaphore. Follows each signal handler, with its SA_RESTART. */
__attribute__((__weak__)) void __klee_interrupt_semaphore(int restarts);

#endif
