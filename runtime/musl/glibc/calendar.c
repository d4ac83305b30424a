/* From seconds to dates and back. */
#include "calendar.h"
#include "approximate.h"
#include "posix/engine.h"
#include <errno.h>
#include <limits.h>

bool __klee_split_time(long long seconds, struct tm *date) {
  long long first = days_before_year(INT_MIN + 1900LL), end = days_before_year(INT_MAX + 1901LL);
  if (fork_on((seconds < first * DAY) | (seconds >= end * DAY))) {
    errno = EOVERFLOW;
    return false;
  }
  /* Years that start in March have their leap day last. An era is 400 of them, from 0 on. */
  enum { DAYS_BEFORE_1970 = 719468 };
  long long era;
  unsigned in_era, clock;
  if (klee_is_symbolic(seconds) && !__klee_possible(seconds != (unsigned)seconds)) {
    /* The same in 32 bits and without signs, which is far easier for the solver. */
    unsigned days = (unsigned)seconds / DAY + DAYS_BEFORE_1970;
    clock = (unsigned)seconds % DAY;
    era = 4 + (days >= 5 * DAYS_OF_400_YEARS);
    in_era = days - era * DAYS_OF_400_YEARS;
  } else {
    long long days = floor_divide(seconds, DAY) + DAYS_BEFORE_1970;
    clock = floor_remainder(seconds, DAY);
    era = floor_divide(days, DAYS_OF_400_YEARS);
    in_era = floor_remainder(days, DAYS_OF_400_YEARS);
  }
  unsigned years = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
  unsigned in_year = in_era - (365 * years + years / 4 - years / 100);
  unsigned months = (5 * in_year + 2) / 153;
  bool is_early = months >= 10;
  date->tm_year = era * 400 + years + is_early - 1900;
  date->tm_mon = months + 2 - 12 * is_early;
  date->tm_mday = in_year - (153 * months + 2) / 5 + 1;
  date->tm_yday =
      is_early ? in_year - 306 : in_year + 59 + ((years % 4 == 0) & ((years % 100 != 0) | !years));
  date->tm_wday = (in_era + 3) % 7;
  date->tm_hour = clock / HOUR;
  date->tm_min = clock / MINUTE % 60;
  date->tm_sec = clock % 60;
  return true;
}

static const struct local_time universal = {.name = "GMT"};

static struct tm *date_at(long long time, struct local_time local, struct tm *date) {
  if (!__klee_split_time(time + local.offset, date))
    return NULL;
  date->tm_isdst = local.is_summer;
  date->tm_gmtoff = local.offset;
  date->tm_zone = local.name;
  return date;
}

/* gmtime and localtime share their result. */
static struct tm shared;

struct tm *gmtime_r(const time_t *time, struct tm *date) { return date_at(*time, universal, date); }
struct tm *gmtime(const time_t *time) { return gmtime_r(time, &shared); }

struct tm *localtime_r(const time_t *time, struct tm *date) {
  return date_at(*time, __klee_local_time(*time), date);
}

struct tm *localtime(const time_t *time) {
  tzset();
  return localtime_r(time, &shared);
}

/* The seconds since 1970 on the date's own clock, up to its minute. */
static long long minute_of(const struct tm *date) {
  long long year = date->tm_year + 1900LL + floor_divide(date->tm_mon, 12);
  long long days = days_before_year(year) +
                   days_before_month(year, floor_remainder(date->tm_mon, 12)) + date->tm_mday - 1;
  return days * DAY + (long long)date->tm_hour * HOUR + (long long)date->tm_min * MINUTE;
}

static time_t normalise(long long time, struct local_time local, struct tm *date) {
  struct tm normal;
  if (fork_on(time != (time_t)time) || !date_at(time, local, &normal)) {
    errno = EOVERFLOW;
    return -1;
  }
  *date = normal;
  return time;
}

time_t timegm(struct tm *date) {
  return normalise(minute_of(date) + date->tm_sec, universal, date);
}

/* The offset that the zone has at a time near `time` when it is summer, or when it is not. */
static int nearby_offset(long long time, struct local_time now, bool is_summer) {
  /* No period of either kind is shorter than this, nor any gap longer than twice the reach. */
  enum { STRIDE = 7 * DAY - HOUR, REACH = 457243200 / 2 + STRIDE };
  for (int distance = STRIDE; distance < REACH && __klee_zone_has_summers(); distance += STRIDE)
    for (int direction = -1; direction <= 1; direction += 2) {
      struct local_time then = __klee_local_time(time + direction * distance);
      if (then.is_summer == is_summer)
        return then.offset;
    }
  return now.offset + (is_summer ? HOUR : -HOUR);
}

time_t mktime(struct tm *date) {
  /* A time that the clocks show twice is found from the offset of the call before. */
  static int last_offset;
  tzset();
  int second = date->tm_sec < 0 ? 0 : date->tm_sec > 59 ? 59 : date->tm_sec;
  long long shown = minute_of(date) + second;
  int offset = last_offset;
  struct local_time now = __klee_local_time(shown - offset);
  bool is_skipped = false;
  for (int round = 0; !is_skipped && now.offset != offset; round++) {
    struct local_time before = now;
    int tried = offset;
    now = __klee_local_time(shown - (offset = now.offset));
    /* The clocks never show a time for which each of two offsets leads to the other. */
    is_skipped = round && now.offset == tried && now.offset != offset &&
                 (fork_on(date->tm_isdst < 0) ? now.is_summer >= before.is_summer
                                              : now.is_summer != fork_on(date->tm_isdst));
    if (round == 5) {
      __klee_approximate("mktime of a time that a zone skips without a change of season");
      break;
    }
  }
  if (!is_skipped && fork_on((date->tm_isdst >= 0) & ((date->tm_isdst != 0) != now.is_summer)))
    offset = nearby_offset(shown - offset, now, !now.is_summer);
  long long time = shown - (last_offset = offset) - second + date->tm_sec;
  return normalise(time, __klee_local_time(time), date);
}

double difftime(time_t end, time_t start) { return (long double)end - start; }
