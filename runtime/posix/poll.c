/* Waiting for one of several descriptors. Readiness may be symbolic; only waiting forks on it. */
#include "events.h"
#include "signals.h"

#include <poll.h>

enum { SET_BITS = 8 * sizeof(unsigned long) };

int events_of(struct File *file) {
  int events =
      file->node->operations->events ? file->node->operations->events(file) : POLLIN | POLLOUT;
  return events | choose(events & POLLIN, POLLRDNORM, 0) | choose(events & POLLOUT, POLLWRNORM, 0);
}

Time deadline_after_milliseconds(int milliseconds) {
  return fork_on(milliseconds < 0) ? NEVER : elapsed() + milliseconds * (SECOND / 1000);
}

long await_events(long (*count_ready)(void *subject), void *subject, Time deadline,
                  const SignalSet *mask) {
  TRY(deadline);
  SignalSet old_mask;
  enum Wake wake = mask ? swap_mask(*mask, &old_mask) : WAKE_NO_HANDLER;
  long ready;
  while ((ready = count_ready(subject)) == 0 && wake == WAKE_NO_HANDLER)
    wake = wait_until(deadline, AWAIT_OUTSIDE);
  if (mask)
    swap_mask(old_mask, NULL);
  return choose((ready == 0) & (wake > WAKE_NO_HANDLER), -EINTR, ready);
}

struct Watched {
  struct pollfd *first, *end;
};

static long count_ready(void *subject) {
  const struct Watched *watched = subject;
  long ready = 0;
  for (struct pollfd *entry = watched->first; entry < watched->end; entry++) {
    struct File *file = file_of(entry->fd);
    entry->revents = file ? events_of(file) & (entry->events | POLLERR | POLLHUP)
                          : choose(entry->fd < 0, 0, POLLNVAL);
    ready += entry->revents != 0;
  }
  return ready;
}

static long poll_until(struct pollfd *watched, size_t count, Time deadline,
                       const SignalSet *mask) {
  if (count > descriptor_limit)
    return -EINVAL;
  return await_events(count_ready, &(struct Watched){watched, watched + count}, deadline, mask);
}

long __klee_sys_poll(struct pollfd *watched, unsigned long count, int milliseconds) {
  return poll_until(watched, count, deadline_after_milliseconds(milliseconds), NULL);
}

long __klee_sys_ppoll(struct pollfd *watched, unsigned long count, const struct timespec *span,
                      const SignalSet *mask) {
  return poll_until(watched, count, deadline_after(span), mask);
}

/* What select's three sets ask for, and which answers put a descriptor in each. */
static const short asked[] = {POLLIN, POLLOUT, POLLPRI};
static const short answers[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

static long list_watched(int count, unsigned long *sets[3], struct pollfd *watched) {
  for (int descriptor = 0; descriptor < count; descriptor++) {
    short events = 0;
    for (int set = 0; set < 3; set++)
      if (sets[set] && sets[set][descriptor / SET_BITS] >> descriptor % SET_BITS & 1)
        events |= asked[set];
    if (events && !file_of(descriptor))
      return -EBADF;
    watched[descriptor] = (struct pollfd){events ? descriptor : -1, events, 0};
  }
  return 0;
}

static long fill_sets(int count, unsigned long *sets[3], const struct pollfd *watched) {
  long ready = 0;
  for (int set = 0; set < 3; set++) {
    if (!sets[set])
      continue;
    memset(sets[set], 0, (count + SET_BITS - 1) / SET_BITS * sizeof(unsigned long));
    for (int descriptor = 0; descriptor < count; descriptor++) {
      const struct pollfd *entry = &watched[descriptor];
      bool is_ready = ((entry->events & asked[set]) != 0) & ((entry->revents & answers[set]) != 0);
      sets[set][descriptor / SET_BITS] |= (unsigned long)is_ready << descriptor % SET_BITS;
      ready += is_ready;
    }
  }
  return ready;
}

static long select_until(int count, unsigned long *sets[3], Time deadline,
                         const SignalSet *mask) {
  if (count < 0)
    return -EINVAL;
  count = each_value(smaller(count, descriptor_limit));
  struct pollfd *watched = calloc(count, sizeof *watched);
  long result = list_watched(count, sets, watched);
  if (result >= 0)
    result = poll_until(watched, count, deadline, mask);
  if (result >= 0)
    result = fill_sets(count, sets, watched);
  free(watched);
  return result;
}

/* Only select takes over a second in microseconds, and it gives the time that is left. */
long __klee_sys_select(int count, unsigned long *reading, unsigned long *writing,
                       unsigned long *urgent, struct timeval *span) {
  enum { MILLION = 1000000 };
  Time deadline = NEVER;
  if (span)
    deadline = deadline_after_timeval(
        &(struct timeval){span->tv_sec + span->tv_usec / MILLION, span->tv_usec % MILLION});
  TRY(deadline);
  long result = select_until(count, (unsigned long *[]){reading, writing, urgent}, deadline, NULL);
  if (span)
    *span = to_timeval(time_left(deadline, elapsed()));
  return result;
}

long __klee_sys_pselect6(int count, unsigned long *reading, unsigned long *writing,
                         unsigned long *urgent, const struct timespec *span,
                         const SignalSet *const *mask) {
  return select_until(count, (unsigned long *[]){reading, writing, urgent}, deadline_after(span),
                      mask ? *mask : NULL);
}
