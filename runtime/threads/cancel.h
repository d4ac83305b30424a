/* What the C library and the POSIX model ask about cancellation. Each function is null unless the
 * program can cancel a thread. */
#ifndef KLEE_THREADS_CANCEL_H
#define KLEE_THREADS_CANCEL_H

#include <stdbool.h>

/* Ends the thread if it has been cancelled. */
__attribute__((__weak__)) void __klee_test_cancellation(void);
/* Counts a loss if the thread has been cancelled, for a place where glibc may or may not end it. */
__attribute__((__weak__)) void __klee_doubt_cancellation(void);
/* Precedes each system call that can be a cancellation point. A transfer reads or writes. */
__attribute__((__weak__)) void __klee_cancel_in_call(bool is_transfer);

static inline void cancellation_point(void) {
  if (__klee_test_cancellation)
    __klee_test_cancellation();
}

static inline void possible_cancellation_point(void) {
  if (__klee_doubt_cancellation)
    __klee_doubt_cancellation();
}

#endif
