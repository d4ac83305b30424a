/* The path's own clock, and waiting. Times are nanoseconds since the program started. */
#ifndef KLEE_POSIX_CLOCK_H
#define KLEE_POSIX_CLOCK_H

#include "support.h"
#include <sys/time.h>

typedef int64_t Time;

#define SECOND ((Time)1000000000)
#define NEVER INT64_MAX

/* Neither time may be negative. */
static inline Time earlier(Time left, Time right) {
  return choose_wide((uint64_t)left < (uint64_t)right, left, right);
}

static inline Time later(Time left, Time right) {
  return choose_wide((uint64_t)left > (uint64_t)right, left, right);
}

static inline Time time_left(Time deadline, Time now) { return deadline - earlier(now, deadline); }

static inline struct timeval to_timeval(Time span) {
  return (struct timeval){span / SECOND, span % SECOND / 1000};
}

static inline struct timespec to_timespec(Time span) {
  return (struct timespec){span / SECOND, span % SECOND};
}

/* One time of --sym-clock, as a test holds it on every architecture. */
struct __attribute__((packed)) Reading {
  uint64_t seconds;
  uint32_t nanoseconds;
};

struct SymbolicClock {
  const struct Reading *readings;
  int count, used;
};
extern struct SymbolicClock symbolic_clock KERNEL(symbolic_clock);

/* Has the threads that wait in a system call look again. */
void notify_threads(void) SHARED(notify_threads);

Time elapsed(void) SHARED(elapsed);
/* The calendar time, for a file's time stamps. */
struct timespec time_stamp(void) SHARED(time_stamp);
/* These give -EINVAL for a malformed span, and NEVER for none. */
Time deadline_after(const struct timespec *span) SHARED(deadline_after);
Time deadline_after_timeval(const struct timeval *span) SHARED(deadline_after_timeval);
/* The same for a time that `clock` will show. */
Time deadline_at(int clock, const struct timespec *time) SHARED(deadline_at);

/* Why a wait ended, from the least to the most disruptive. */
enum Wake { WAKE_TIMEOUT, WAKE_NO_HANDLER, WAKE_RESTART, WAKE_INTERRUPT };

/* The next timer to expire. It holds its action as a pointer so that waiting links no signal code.
 */
struct Timer {
  Time deadline;
  enum Wake (*expire)(void);
};
extern struct Timer timer LASTING(timer);

/* Who could end a wait. If nobody does, the path ends: as an error if only the program could. */
enum Awaited { AWAIT_OUTSIDE, AWAIT_SELF };

_Noreturn void wait_in_vain(enum Awaited awaited) SHARED(wait_in_vain);
/* How many processes wait for the end of their input, where natively they could answer sooner. */
extern int readers_for_host KERNEL(readers_for_host);

/* Skips ahead to the deadline, or to the timer if that comes first. */
enum Wake wait_until(Time deadline, enum Awaited awaited) SHARED(wait_until);

/* How long a call that cannot go on waits before it gives EAGAIN. */
struct Patience {
  bool is_nonblocking;
  Time deadline;
};
#define PATIENCE_OF(file) ((struct Patience){(file)->flags & O_NONBLOCK, NEVER})

/* For such a call: 0 to try again, or the error to return. */
long block(struct Patience patience, enum Awaited awaited) SHARED(block);

#endif
