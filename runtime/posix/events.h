/* The waiting that poll, select and epoll share. */
#ifndef KLEE_POSIX_EVENTS_H
#define KLEE_POSIX_EVENTS_H

#include "clock.h"
#include "file.h"

/* The poll events that hold now; may be symbolic. */
int events_of(struct File *file) SHARED(events_of);
/* NEVER for a negative time. */
Time deadline_after_milliseconds(int milliseconds) SHARED(deadline_after_milliseconds);
/* Waits, under the signal mask if there is one, until `count_ready(subject)` is not zero, and
 * returns that count: 0 at the deadline, or -errno. */
long await_events(long (*count_ready)(void *subject), void *subject, Time deadline,
                  const SignalSet *mask) SHARED(await_events);

#endif
