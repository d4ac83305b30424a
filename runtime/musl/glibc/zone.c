/* The time zone of the process. */
#include "calendar.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* musl's, which cost nothing while there is one thread. */
void __lock(volatile int *lock), __unlock(volatile int *lock);

char *__tzname[2] = {"GMT", "GMT"};
long __timezone;
int __daylight;
ALIAS(tzname, __tzname);
ALIAS(timezone, __timezone);
ALIAS(daylight, __daylight);

static volatile int lock;

static struct {
  /* The value of TZ that it was made from. */
  const char *name;
  struct zone_history history;
  struct zone_rule rule;
  /* The last offset of standard time in the history. */
  int offset;
  bool has_summers;
} zone;

static void publish_names(const char *winter, const char *summer) {
  __tzname[0] = (char *)(winter ?: summer);
  __tzname[1] = (char *)(summer ?: winter);
}

static void publish_rule(void) {
  const struct local_time *times = zone.rule.times;
  publish_names(times[0].name, times[1].name);
  __timezone = -times[0].offset;
  __daylight = times[0].offset != times[1].offset;
}

static bool is_summer_after(int change) {
  return zone.history.types[6 * zone.history.type_numbers[change] + 4];
}

static struct local_time time_after(int change) {
  return __klee_type_in_history(&zone.history, zone.history.type_numbers[change]);
}

static void publish_history(void) {
  struct local_time last[2] = {0};
  for (int change = zone.history.time_count - 1; change >= 0; change--)
    if (!last[is_summer_after(change)].name)
      last[is_summer_after(change)] = time_after(change);
  if (!zone.history.time_count)
    last[0] = __klee_type_in_history(&zone.history, 0);
  publish_names(last[0].name, last[1].name);
  __timezone = -(zone.offset = last[0].offset);
  __daylight = zone.has_summers = last[1].name;
}

static void load(void) {
  const char *name = getenv("TZ") ?: "/etc/localtime";
  name = !*name ? "Universal" : name + fork_on(*name == ':');
  if (zone.name && !strcmp(name, zone.name))
    return;
  int error = errno;
  free(zone.history.file);
  zone = (typeof(zone)){__klee_keep_zone_name(name, strlen(name))};
  if (__klee_read_zone_history(name, &zone.history)) {
    if (zone.history.rule)
      __klee_parse_zone_rule(zone.history.rule, &zone.rule);
    publish_history();
  } else {
    __klee_parse_zone_rule(!*name || !strcmp(name, "/etc/localtime") ? "UTC0" : name, &zone.rule);
    publish_rule();
  }
  errno = error;
}

void tzset(void) {
  __lock(&lock);
  load();
  __unlock(&lock);
}

/* The first type that is summer time, or that is not. */
static struct local_time first_type(bool is_summer) {
  for (int type = 0; type < zone.history.type_count; type++) {
    struct local_time time = __klee_type_in_history(&zone.history, type);
    if (time.is_summer == is_summer)
      return time;
  }
  return is_summer ? (struct local_time){0} : __klee_type_in_history(&zone.history, 0);
}

static struct local_time time_in_history(long long time) {
  int passed = 0;
  for (int end = zone.history.time_count; passed < end;) {
    int middle = (passed + end) / 2;
    if (fork_on(__klee_time_of_change(&zone.history, middle) <= time))
      passed = middle + 1;
    else
      end = middle;
  }
  if (passed && passed == zone.history.time_count && zone.history.rule) {
    publish_rule();
    return __klee_time_by_rule(&zone.rule, time);
  }
  struct local_time now = passed ? time_after(passed - 1) : first_type(false);
  const char *other = passed ? NULL : first_type(true).name;
  for (int change = passed; passed && !other && change < zone.history.time_count; change++)
    if (is_summer_after(change) != now.is_summer)
      other = time_after(change).name;
  publish_names(now.is_summer ? other : now.name, now.is_summer ? now.name : other);
  __timezone = -zone.offset;
  __daylight = zone.has_summers;
  return now;
}

struct local_time __klee_local_time(long long time) {
  __lock(&lock);
  if (!zone.name)
    load();
  struct local_time now =
      zone.history.file ? time_in_history(time) : __klee_time_by_rule(&zone.rule, time);
  __unlock(&lock);
  return now;
}

bool __klee_zone_has_summers(void) { return zone.has_summers | zone.rule.times[1].is_summer; }
