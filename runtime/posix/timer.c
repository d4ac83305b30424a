/* The real-time interval timer, on the path's own clock. */
#include "signals.h"

#include <signal.h>
#include <sys/time.h>

static Time interval LASTING(interval);

static enum Wake expire(void) {
  if (interval)
    timer.deadline = elapsed() + interval;
  else
    timer.expire = NULL;
  return send_signal(SIGALRM, SI_KERNEL);
}

long __klee_sys_getitimer(int which, struct itimerval *value) {
  if ((which < ITIMER_REAL) | (which > ITIMER_PROF))
    return -EINVAL;
  *value = (struct itimerval){0};
  if (which == ITIMER_REAL && timer.expire)
    *value =
        (struct itimerval){to_timeval(interval), to_timeval(time_left(timer.deadline, elapsed()))};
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
  interval = repeat - elapsed();
  timer = (struct Timer){deadline, NULL};
  if (value->it_value.tv_sec | value->it_value.tv_usec) {
    timer.expire = expire;
    __klee_expect_signal();
    __klee_leave_unchecked("timers that expire during a computation");
  }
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
