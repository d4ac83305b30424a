/* A deterministic clock: it starts at a fixed date and moves only when read or waited on. Under
 * --sym-clock, the program reads symbolic times in its place. */
#include "family.h"

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

#include "threads/cancel.h"
#include "threads/scheduler.h"
#include "threads/signals.h"

#define START_DATE 1735689600L /* 2025-01-01 00:00:00 UTC */
#define LATEST ((Time)1 << 62)
/* Each reading takes this long, so that a loop which watches the clock ends. */
#define TICK (SECOND / 1000)

/* A symbolic reading moves the clock no further than this: to the year 2242, or with 32 bits to
 * 2037, so that a sleep does not make it wrap. */
#define LATEST_DATE (sizeof(time_t) < sizeof(int64_t) ? INT_MAX - (1LL << 25) : 1LL << 33)

static Time now KERNEL(now);
struct SymbolicClock symbolic_clock;
/* The last symbolic reading, and the value of `now` when it was taken. */
static struct Reading last_reading KERNEL(last_reading);
static Time last_read_at KERNEL(last_read_at);
struct Timer timer;

Time elapsed(void) { return now; }

/* The last symbolic reading, moved on by the time that has passed since. Seconds and nanoseconds
 * stay apart, which spares the solver a 64-bit division. */
static struct Reading earliest_reading(void) {
  Time passed = now - last_read_at;
  uint32_t nanoseconds = last_reading.nanoseconds + passed % SECOND;
  bool carries = nanoseconds >= SECOND;
  return (struct Reading){last_reading.seconds + passed / SECOND + carries,
                          nanoseconds - choose(carries, SECOND, 0)};
}

struct timespec time_stamp(void) {
  if (symbolic_clock.count) {
    struct Reading time = earliest_reading();
    return (struct timespec){time.seconds, time.nanoseconds};
  }
  return (struct timespec){START_DATE + now / SECOND, now % SECOND};
}

void __klee_pass_time(long long nanoseconds) {
  now += nanoseconds;
  if (timer.expire && timer.deadline <= now)
    timer.expire();
}

static void tick(void) { __klee_pass_time(TICK); }

static Time processor_time(void) {
  __klee_hold_fixed("processor time");
  tick();
  return now;
}

static void take_symbolic_reading(void) {
  struct Reading least = earliest_reading(), time = symbolic_clock.readings[symbolic_clock.used++];
  bool is_as_late = (time.seconds > least.seconds) |
                    ((time.seconds == least.seconds) & (time.nanoseconds >= least.nanoseconds));
  klee_assume(is_as_late & (time.nanoseconds < SECOND) &
              (time.seconds <= (uint64_t)later(least.seconds, LATEST_DATE)));
  last_reading = time;
  last_read_at = now;
}

static struct timespec read_calendar(void) {
  if (symbolic_clock.used < symbolic_clock.count) {
    take_symbolic_reading();
    return time_stamp();
  }
  __klee_hold_fixed(symbolic_clock.count ? "later readings of the clock"
                                         : "the clock (--sym-clock)");
  tick();
  return time_stamp();
}

void __klee_await_date(void) {
  if (symbolic_clock.count)
    __klee_unmodelled("waiting until a time of the symbolic clock");
}

Time deadline_after(const struct timespec *span) {
  if (!span)
    return NEVER;
  if ((span->tv_sec < 0) | (span->tv_nsec < 0) | (span->tv_nsec >= SECOND))
    return -EINVAL;
  return earlier(now + earlier(span->tv_sec, LATEST / SECOND) * SECOND + span->tv_nsec, LATEST);
}

Time deadline_after_timeval(const struct timeval *span) {
  if (!span)
    return NEVER;
  if ((span->tv_usec < 0) | (span->tv_usec >= SECOND / 1000))
    return -EINVAL;
  return deadline_after(&(struct timespec){span->tv_sec, span->tv_usec * 1000});
}

void notify_threads(void) {
  __klee_thread_acquire(NULL);
  __klee_thread_release(NULL);
  __klee_thread_wake(NULL);
}

int readers_for_host;

void wait_in_vain(enum Awaited awaited) {
  /* The program has ended, and left a child behind that can do nothing more. */
  if (awaited == AWAIT_SELF && !is_alive(&first_process))
    __klee_end_path(shell_status(first_process.status));
  if (readers_for_host)
    __klee_unmodelled("a dialogue with a program that runs natively, so the path ends here");
  else if (awaited == AWAIT_SELF)
    klee_report_error(__FILE__, __LINE__, "the program waits for itself forever", "hang.err");
  else
    __klee_unmodelled("the outside event that the program waits for, so its path ends here");
  __klee_end_path(0);
}

enum Wake wait_until(Time deadline, enum Awaited awaited) {
  cancellation_point();
  /* As in Linux, a signal interrupts a call only after that has found that it cannot go on. */
  if (take_signals && has_signals_to_take())
    return take_signals();
  Time end = timer.expire ? earlier(deadline, timer.deadline) : deadline;
  /* A wait for the outside gives up before any other endless one, which may depend on it. */
  if (awaited == AWAIT_OUTSIDE)
    end = earlier(end, LATEST + LATEST / 2);
  /* Time passes only once no other thread can run. */
  own_process->waiting_threads++;
  begin_pause(NULL);
  bool was_woken = __klee_thread_wait(NULL, time_left(end, now));
  if (__klee_end_pause)
    __klee_end_pause();
  own_process->waiting_threads--;
  if (was_woken)
    return WAKE_NO_HANDLER;
  if (timer.expire && timer.deadline <= deadline) {
    now = later(now, timer.deadline);
    return timer.expire();
  }
  if (!certainly(deadline == NEVER)) {
    now = later(now, deadline);
    return WAKE_TIMEOUT;
  }
  wait_in_vain(awaited);
}

long block(struct Patience patience, enum Awaited awaited) {
  if (patience.is_nonblocking)
    return -EAGAIN;
  enum Wake wake = wait_until(patience.deadline, awaited);
  return wake == WAKE_TIMEOUT ? -EAGAIN : wake == WAKE_INTERRUPT ? -EINTR : 0;
}

static bool is_calendar(int clock) {
  return (clock == CLOCK_REALTIME) | (clock == CLOCK_REALTIME_COARSE) |
         (clock == CLOCK_REALTIME_ALARM) | (clock == CLOCK_TAI);
}

/* A negative number names the processor time of a process, or of a thread. */
static bool is_clock(int clock) {
  enum { RETIRED = 10, PER_THREAD = 4, KIND = 3 };
  int owner = ~(clock >> 3);
  bool is_own = (owner == 0) | (owner == own_process->id) | ((clock & PER_THREAD) != 0);
  return ((clock >= CLOCK_REALTIME) & (clock <= CLOCK_TAI) & (clock != RETIRED)) |
         ((clock < 0) & ((clock & KIND) != KIND) & is_own);
}

/* What a clock shows less than the calendar. All symbolic clocks show the same. */
static long lag_of(int clock) {
  return symbolic_clock.count ? 0 : choose(is_calendar(clock), 0, START_DATE);
}

long __klee_sys_clock_gettime(int clock, struct timespec *time) {
  if (!is_clock(clock))
    return -EINVAL;
  if ((clock < 0) | (clock == CLOCK_PROCESS_CPUTIME_ID) | (clock == CLOCK_THREAD_CPUTIME_ID)) {
    *time = to_timespec(processor_time());
    return 0;
  }
  *time = read_calendar();
  time->tv_sec -= lag_of(clock);
  return 0;
}

long __klee_sys_clock_getres(int clock, struct timespec *resolution) {
  if (!is_clock(clock))
    return -EINVAL;
  if (resolution)
    *resolution = to_timespec(1);
  return 0;
}

long __klee_sys_gettimeofday(struct timeval *time) {
  struct timespec date = read_calendar();
  if (time)
    *time = (struct timeval){date.tv_sec, date.tv_nsec / 1000};
  return 0;
}

long __klee_sys_time(long *seconds) {
  long date = read_calendar().tv_sec;
  if (seconds)
    *seconds = date;
  return date;
}

long __klee_sys_times(struct tms *times) {
  long hundredths = processor_time() / (SECOND / 100);
  if (times)
    *times = (struct tms){.tms_utime = hundredths};
  return hundredths;
}

long __klee_sys_getrusage(int who, struct rusage *usage) {
  if ((who < RUSAGE_CHILDREN) | (who > RUSAGE_THREAD))
    return -EINVAL;
  Time used = choose_wide(who == RUSAGE_CHILDREN, 0, processor_time());
  *usage = (struct rusage){.ru_utime = {used / SECOND, used % SECOND / 1000}};
  return 0;
}

Time deadline_at(int clock, const struct timespec *time) {
  TRY(deadline_after(time));
  __klee_await_date();
  Time seconds = time_left(time->tv_sec, choose(is_calendar(clock), START_DATE, 0));
  return earlier(seconds, LATEST / SECOND) * SECOND + time->tv_nsec;
}

static long sleep_until(Time deadline, struct timespec *left) {
  TRY(deadline);
  enum Wake wake;
  do
    wake = wait_until(deadline, AWAIT_OUTSIDE);
  while (wake == WAKE_NO_HANDLER);
  if (wake == WAKE_TIMEOUT)
    return 0;
  if (left)
    *left = to_timespec(time_left(deadline, now));
  return -EINTR;
}

long __klee_sys_nanosleep(const struct timespec *span, struct timespec *left) {
  return span ? sleep_until(deadline_after(span), left) : -EFAULT;
}

long __klee_sys_clock_nanosleep(int clock, int flags, const struct timespec *time,
                                struct timespec *left) {
  if (!is_clock(clock))
    return -EINVAL;
  if (!(flags & TIMER_ABSTIME) || !time)
    return __klee_sys_nanosleep(time, left);
  return sleep_until(deadline_at(clock, time), NULL);
}

long __klee_sys_pause(void) { return sleep_until(NEVER, NULL); }

/* A wake rouses every waiter, which futexes allow. */
long __klee_sys_futex(const int *word, int operation, int expected, const struct timespec *span) {
  switch (operation & FUTEX_CMD_MASK) {
  case FUTEX_WAKE:
  case FUTEX_REQUEUE:
    notify_threads();
    return 0;
  case FUTEX_WAIT:
  case FUTEX_WAIT_BITSET: {
    bool is_relative = (operation & FUTEX_CMD_MASK) == FUTEX_WAIT;
    Time deadline =
        is_relative || !span
            ? deadline_after(span)
            : deadline_at(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, span);
    TRY(deadline);
    if (*word != expected)
      return -EAGAIN;
    long result = block((struct Patience){false, deadline}, AWAIT_SELF);
    return result == -EAGAIN ? -ETIMEDOUT : result;
  }
  default:
    __klee_unmodelled("futex operations other than wait and wake");
    return -ENOSYS;
  }
}
