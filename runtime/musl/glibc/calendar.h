/* The Gregorian calendar and time zones. The arithmetic has no loops or branches, so a symbolic
 * time does not fork. */
#ifndef KLEE_MUSL_CALENDAR_H
#define KLEE_MUSL_CALENDAR_H

#include "libc/engine.h"
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, DAYS_OF_400_YEARS = 146097 };

static inline long long floor_divide(long long value, int divisor) {
  return value / divisor - (value % divisor < 0);
}

static inline int floor_remainder(long long value, int divisor) {
  int rest = value % divisor;
  return rest + (rest < 0) * divisor;
}

static inline bool is_leap(long long year) {
  return (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0));
}

/* `month` is from 0 to 12. */
static inline int days_before_month(long long year, int month) {
  return (367 * month + 5) / 12 - (month > 1) * (2 - is_leap(year));
}

/* Counted from 1970. */
static inline long long days_before_year(long long year) {
  long long past = year - 1;
  return 365 * past + floor_divide(past, 4) - floor_divide(past, 100) + floor_divide(past, 400) -
         719162;
}

static inline int weekday_of(long long days) { return floor_remainder(days + 4, 7); }

/* Sets the fields from the seconds to the day of the year. False, with errno set, if the year does
 * not fit. */
bool __klee_split_time(long long seconds, struct tm *date);

/* What the clocks of a zone show at some time. */
struct local_time {
  /* Seconds east of Greenwich. */
  int offset;
  bool is_summer;
  const char *name;
};

/* A zone as POSIX writes it in TZ. */
struct zone_rule {
  struct local_time times[2];
  /* When summer time starts, and when it ends. */
  struct zone_change {
    /* 'J' for a day of a year without leap day, 'M' for a weekday of a month, or zero. */
    char form;
    int month, week, day, seconds;
  } changes[2];
};

/* The history of a zone, as a file of the time zone database has it (RFC 8536). */
struct zone_history {
  unsigned char *file;
  const unsigned char *times, *type_numbers, *types, *names;
  int time_size, time_count, type_count;
  /* For the times after the last change, or null. */
  const char *rule;
};

void __klee_parse_zone_rule(const char *text, struct zone_rule *rule);
struct local_time __klee_time_by_rule(const struct zone_rule *rule, long long time);

/* False if there is no such file. */
bool __klee_read_zone_history(const char *name, struct zone_history *history);
long long __klee_time_of_change(const struct zone_history *history, int change);
struct local_time __klee_type_in_history(const struct zone_history *history, int type);

/* A copy that lasts as long as the program, as the names in a struct tm must. */
const char *__klee_keep_zone_name(const char *name, size_t length);

/* In the zone that tzset last found. Sets tzname and its kin. */
struct local_time __klee_local_time(long long time);
bool __klee_zone_has_summers(void);

#endif
