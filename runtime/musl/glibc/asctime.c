/* Dates in C's fixed format. */
#include "libc/engine.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

static char *print(const struct tm *date, char *buffer, size_t size) {
  if (!date || date->tm_year > INT_MAX - 1900) {
    errno = date ? EOVERFLOW : EINVAL;
    return NULL;
  }
  unsigned day = (unsigned)date->tm_wday < 7 ? date->tm_wday : 7;
  unsigned month = (unsigned)date->tm_mon < 12 ? date->tm_mon : 12;
  const char *days = "SunMonTueWedThuFriSat???",
             *months = "JanFebMarAprMayJunJulAugSepOctNovDec???";
  size_t length =
      snprintf(buffer, size, "%.3s %.3s%3d %.2d:%.2d:%.2d %d\n", days + 3 * day, months + 3 * month,
               date->tm_mday, date->tm_hour, date->tm_min, date->tm_sec, date->tm_year + 1900);
  if (fork_on(length < size))
    return buffer;
  errno = EOVERFLOW;
  return NULL;
}

char *asctime_r(const struct tm *date, char *buffer) { return print(date, buffer, 26); }

char *asctime(const struct tm *date) {
  static char buffer[sizeof "Sun Jan" + 5 * sizeof "-2147483648"];
  return print(date, buffer, sizeof buffer);
}

char *ctime(const time_t *time) { return asctime(localtime(time)); }

char *ctime_r(const time_t *time, char *buffer) {
  return asctime_r(localtime_r(time, &(struct tm){0}), buffer);
}
