/* Time zones in POSIX's notation, such as "CET-1CEST,M3.5.0,M10.5.0/3". */
#include "approximate.h"
#include "calendar.h"
#include "libc/characters.h"
#include <stdlib.h>
#include <string.h>

const char *__klee_keep_zone_name(const char *name, size_t length) {
  static struct kept {
    struct kept *next;
    char name[];
  } *names;
  for (struct kept *kept = names; kept; kept = kept->next)
    if (!strncmp(kept->name, name, length) && !kept->name[length])
      return kept->name;
  struct kept *kept = calloc(1, sizeof *kept + length + 1);
  if (!kept)
    return "";
  kept->next = names;
  names = kept;
  return memcpy(kept->name, name, length);
}

static bool skip(const char **text, char wanted) {
  bool is_there = fork_on(**text == wanted);
  *text += is_there;
  return is_there;
}

static bool read_name(const char **text, const char **name) {
  const char *start = *text;
  bool is_quoted = skip(&start, '<');
  const char *end = start;
  while (IS_ALPHA(*end) | (is_quoted & (IS_DIGIT(*end) | (*end == '+') | (*end == '-'))))
    end++;
  size_t length = end - start;
  if (length < 3 || (is_quoted && !skip(&end, '>')))
    return false;
  *name = __klee_keep_zone_name(start, length);
  *text = end;
  return true;
}

static bool read_number(const char **text, int least, int most, int *number) {
  const char *start = *text;
  for (*number = 0; IS_DIGIT(**text) && *number <= most; ++*text)
    *number = 10 * *number + **text - '0';
  return *text != start && IS_BETWEEN(*number, least, most);
}

static bool read_span(const char **text, int most_hours, int *span) {
  bool is_negative = skip(text, '-');
  if (!is_negative)
    skip(text, '+');
  int hours, minutes = 0, seconds = 0;
  if (!read_number(text, 0, most_hours, &hours) ||
      (skip(text, ':') && (!read_number(text, 0, 59, &minutes) ||
                           (skip(text, ':') && !read_number(text, 0, 59, &seconds)))))
    return false;
  *span = (is_negative ? -1 : 1) * (hours * HOUR + minutes * MINUTE + seconds);
  return true;
}

static bool read_offset(const char **text, int *offset) {
  int west;
  if (!read_span(text, 24, &west))
    return false;
  *offset = -west;
  return true;
}

static bool read_change(const char **text, struct zone_change *change) {
  if (!skip(text, ','))
    return false;
  *change = (struct zone_change){skip(text, 'J')   ? 'J'
                                 : skip(text, 'M') ? 'M'
                                                   : 0,
                                 .seconds = 2 * HOUR};
  bool is_day = change->form != 'M' ? read_number(text, change->form == 'J', 365, &change->day)
                                    : read_number(text, 1, 12, &change->month) && skip(text, '.') &&
                                          read_number(text, 1, 5, &change->week) &&
                                          skip(text, '.') && read_number(text, 0, 6, &change->day);
  return is_day && (!skip(text, '/') || read_span(text, 167, &change->seconds));
}

/* False for a text that is malformed in a way that has no plain meaning. */
static bool read_rule(const char *text, struct zone_rule *rule) {
  struct local_time *winter = rule->times, *summer = winter + 1;
  /* A name that is no zone stands for universal time. */
  if (!read_name(&text, &winter->name) || !(IS_DIGIT(*text) | (*text == '+') | (*text == '-')))
    return true;
  if (!read_offset(&text, &winter->offset))
    return false;
  *summer = *winter;
  if (!*text)
    return true;
  if (!read_name(&text, &summer->name))
    return false;
  summer->is_summer = true;
  summer->offset += HOUR;
  rule->changes[0] = (struct zone_change){'M', 3, 2, 0, 2 * HOUR};
  rule->changes[1] = (struct zone_change){'M', 11, 1, 0, 2 * HOUR};
  return (!*text || *text == ',' || read_offset(&text, &summer->offset)) &&
         read_change(&text, rule->changes) && read_change(&text, rule->changes + 1) && !*text;
}

void __klee_parse_zone_rule(const char *text, struct zone_rule *rule) {
  *rule = (struct zone_rule){{{.name = ""}, {.name = ""}}};
  if (!read_rule(text, rule))
    __klee_approximate("a TZ that is malformed, or has summer time but no dates for it");
}

static long long time_of(const struct zone_change *change, long long year, int offset) {
  /* glibc places the changes of all earlier years in 1970. */
  long long days = year > 1970 ? days_before_year(year) : 0;
  if (change->form == 'M') {
    int before = days_before_month(year, change->month - 1);
    int day = floor_remainder(change->day - weekday_of(days_before_year(year) + before), 7) +
              7 * (change->week - 1);
    days += before + day - 7 * (before + day >= days_before_month(year, change->month));
  } else {
    days += change->day - (change->form == 'J' && ((change->day < 60) | !is_leap(year)));
  }
  return days * DAY + change->seconds - offset;
}

struct local_time __klee_time_by_rule(const struct zone_rule *rule, long long time) {
  struct tm date;
  if (!rule->times[1].is_summer || !__klee_split_time(time, &date))
    return rule->times[0];
  long long year = date.tm_year + 1900LL;
  if (fork_on(year > 5000000))
    __klee_approximate("summer time after the year 5,000,000");
  long long start = time_of(rule->changes, year, rule->times[0].offset);
  long long end = time_of(rule->changes + 1, year, rule->times[1].offset);
  return rule->times[fork_on(((time >= start) != (time >= end)) != (start > end))];
}
