/* The path's own clock, and waiting. Times are nanoseconds since the program started. */
#ifndef KLEE_POSIX_CLOCK_H
#define KLEE_POSIX_CLOCK_H

#include "support.h"

#define SECOND 1000000000L
#define NEVER LONG_MAX

/* Has the threads that wait in a system call look again. */
void notify_threads(void) SHARED(notify_threads);

long elapsed(void) SHARED(elapsed);
/* The calendar time, for a file's time stamps. */
struct timespec time_stamp(void) SHARED(time_stamp);
/* These give -EINVAL for a malformed span, and NEVER for none. */
long deadline_after(const struct timespec *span) SHARED(deadline_after);
long deadline_after_timeval(const struct timeval *span) SHARED(deadline_after_timeval);

/* Why a wait ended, from the least to the most disruptive. */
enum Wake { WAKE_TIMEOUT, WAKE_NO_HANDLER, WAKE_RESTART, WAKE_INTERRUPT };

/* The interval timer. It holds its action as a pointer so that waiting links no signal code. */
struct Timer {
  long deadline;
  enum Wake (*expire)(void);
};
extern struct Timer timer SHARED(timer);

/* Who could end a wait. If nobody does, the path ends: as an error if only the program could. */
enum Awaited { AWAIT_OUTSIDE, AWAIT_SELF };

/* Skips ahead to the deadline, or to the timer if that comes first. */
enum Wake wait_until(long deadline, enum Awaited awaited) SHARED(wait_until);
/* For a call that cannot go on: 0 to try again, or the error to return. */
long block(bool is_nonblocking, enum Awaited awaited) SHARED(block);

#endif
