/* The real-time interval timer and POSIX's timers, on the path's own clock. */
#include "signals.h"

#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "threads/scheduler.h"

enum { MOST_TIMERS = 32 };

struct Countdown {
  /* The process that made it. A child inherits none. */
  int owner;
  bool is_armed;
  Time deadline, interval;
  int clock, signal;
  struct Sender sender;
};

/* exec keeps the interval timer, and deletes the others. */
static struct Countdown interval_timer LASTING(interval_timer), posix_timers[MOST_TIMERS];
static int timers_used;

static bool is_running(const struct Countdown *countdown) {
  return countdown->owner == own_process->id && countdown->is_armed;
}

static struct Countdown *next_to_expire(void) {
  struct Countdown *next = is_running(&interval_timer) ? &interval_timer : NULL;
  for (struct Countdown *other = posix_timers; other < posix_timers + timers_used; other++)
    if (is_running(other) && (!next || fork_on(other->deadline < next->deadline)))
      next = other;
  return next;
}

static enum Wake expire(void);

static void reschedule(void) {
  const struct Countdown *next = next_to_expire();
  timer = next ? (struct Timer){next->deadline, expire} : (struct Timer){0};
}

static enum Wake expire(void) {
  struct Countdown *due = next_to_expire();
  /* The timer that was due may have been deleted by exec. */
  if (!due || due->deadline > elapsed()) {
    reschedule();
    return WAKE_NO_HANDLER;
  }
  due->is_armed = fork_on(due->interval != 0);
  due->deadline = elapsed() + due->interval;
  reschedule();
  return due->signal ? signal_thread(NULL, due->signal, due->sender) : WAKE_NO_HANDLER;
}

int __klee_wait_with_timer(const void *channel, long long nanoseconds) {
  Time deadline = timer.deadline, left = time_left(deadline, elapsed());
  if (!timer.expire || (nanoseconds != WAIT_FOREVER && nanoseconds < left))
    return __klee_thread_wait(channel, nanoseconds);
  if (!__klee_thread_wait(channel, left))
    __klee_pass_time(time_left(deadline, elapsed()));
  return true;
}

static void set_countdown(struct Countdown *countdown, bool is_armed, Time deadline,
                          Time interval) {
  countdown->is_armed = fork_on(is_armed);
  countdown->deadline = deadline;
  countdown->interval = interval;
  if (countdown->is_armed) {
    __klee_expect_signal(SIGALRM);
    __klee_leave_unchecked("timers that expire during a computation");
  }
  reschedule();
}

long __klee_sys_getitimer(int which, struct itimerval *value) {
  if ((which < ITIMER_REAL) | (which > ITIMER_PROF))
    return -EINVAL;
  *value = (struct itimerval){0};
  if (which == ITIMER_REAL && is_running(&interval_timer))
    *value = (struct itimerval){to_timeval(interval_timer.interval),
                                to_timeval(time_left(interval_timer.deadline, elapsed()))};
  return 0;
}

long __klee_sys_setitimer(int which, const struct itimerval *value, struct itimerval *old) {
  struct itimerval previous;
  TRY(__klee_sys_getitimer(which, &previous));
  if (which != ITIMER_REAL) {
    __klee_unmodelled("timers of processor time");
    return -ENOSYS;
  }
  static const struct itimerval stopped;
  if (!value)
    value = &stopped;
  Time deadline = deadline_after_timeval(&value->it_value);
  Time repeat = deadline_after_timeval(&value->it_interval);
  if ((deadline < 0) | (repeat < 0))
    return -EINVAL;
  interval_timer = (struct Countdown){own_process->id, .signal = SIGALRM, .sender = {SI_KERNEL}};
  set_countdown(&interval_timer, value->it_value.tv_sec | value->it_value.tv_usec, deadline,
                repeat - elapsed());
  if (old)
    *old = previous;
  return 0;
}

long __klee_sys_alarm(unsigned seconds) {
  struct itimerval old;
  TRY(__klee_sys_setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {seconds, 0}}, &old));
  /* The nearest second, but never 0 for an alarm that was still to come. */
  struct timeval left = old.it_value;
  return left.tv_sec + ((left.tv_usec >= 500000) | ((left.tv_sec == 0) & (left.tv_usec != 0)));
}

long __klee_sys_timer_create(int clock, const void *notification, int *id) {
  const struct sigevent *event = notification;
  TRY(__klee_sys_clock_getres(clock, NULL));
  int number = 0;
  while (number < timers_used && posix_timers[number].owner == own_process->id)
    number++;
  bool is_silent = event && event->sigev_notify == SIGEV_NONE;
  if (number == MOST_TIMERS || (event && !is_silent && event->sigev_notify != SIGEV_SIGNAL) ||
      (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)) {
    __klee_unmodelled("timers of processor time, for a thread, or beyond the 32nd");
    return -EAGAIN;
  }
  int signal = is_silent ? 0 : event ? event->sigev_signo : SIGALRM;
  if (!is_silent && (signal < 1) | (signal > LAST_SIGNAL))
    return -EINVAL;
  void *value = event ? event->sigev_value.sival_ptr : (void *)(long)number;
  posix_timers[number] = (struct Countdown){own_process->id, .clock = clock,
                                            .signal = each_value(signal),
                                            .sender = {SI_TIMER, .value = value}};
  timers_used = larger(timers_used, number + 1);
  *id = number;
  return 0;
}

static struct Countdown *timer_of(int id) {
  bool exists = id >= 0 && id < timers_used && posix_timers[id].owner == own_process->id;
  return exists ? &posix_timers[each_value(id)] : NULL;
}

long __klee_sys_timer_gettime(int id, struct itimerspec *value) {
  const struct Countdown *countdown = timer_of(id);
  if (!countdown)
    return -EINVAL;
  *value = (struct itimerspec){0};
  if (countdown->is_armed)
    *value = (struct itimerspec){to_timespec(countdown->interval),
                                 to_timespec(time_left(countdown->deadline, elapsed()))};
  return 0;
}

long __klee_sys_timer_settime(int id, int flags, const struct itimerspec *value,
                              struct itimerspec *old) {
  struct itimerspec previous;
  TRY(__klee_sys_timer_gettime(id, &previous));
  if (!value)
    return -EINVAL;
  struct Countdown *countdown = timer_of(id);
  Time deadline = flags & TIMER_ABSTIME ? deadline_at(countdown->clock, &value->it_value)
                                        : deadline_after(&value->it_value);
  Time repeat = deadline_after(&value->it_interval);
  if ((deadline < 0) | (repeat < 0))
    return -EINVAL;
  set_countdown(countdown, value->it_value.tv_sec | value->it_value.tv_nsec, deadline,
                repeat - elapsed());
  if (old)
    *old = previous;
  return 0;
}

long __klee_sys_timer_delete(int id) {
  struct Countdown *countdown = timer_of(id);
  if (!countdown)
    return -EINVAL;
  countdown->owner = 0;
  reschedule();
  return 0;
}
