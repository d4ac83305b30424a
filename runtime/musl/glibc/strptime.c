/* strptime, with GNU's conversions, and the fields that it works out from the others. */
#include "approximate.h"
#include "calendar.h"
#include "libc/characters.h"
#include "time_names.h"
#include <string.h>

struct reading {
  const char *text;
  struct tm *date;
  /* Negative until it is read. */
  int century;
  int week;
  bool has_month, has_day, has_weekday, has_day_of_year, has_short_year, has_short_hour;
  bool is_afternoon, has_sunday_week, has_monday_week;
  /* Whether a part of the date was read, so that the weekday and the day of the year may be stale.
   */
  bool has_new_date;
};

static void skip_spaces(struct reading *reading) {
  while (IS_SPACE(*reading->text))
    reading->text++;
}

static bool skip(struct reading *reading, char wanted) {
  bool is_there = fork_on(*reading->text == wanted);
  reading->text += is_there;
  return is_there;
}

/* Stops before a digit that could only make the number too large. */
static bool read_number(struct reading *reading, int least, int most, int digits, int *result) {
  skip_spaces(reading);
  if (!IS_DIGIT(*reading->text))
    return false;
  int number = 0;
  do
    number = 10 * number + *reading->text++ - '0';
  while (--digits && fork_on((10 * number <= most) & IS_DIGIT(*reading->text)));
  if (!fork_on(IS_BETWEEN(number, least, most)))
    return false;
  *result = number;
  return true;
}

static bool skip_word(struct reading *reading, const char *word, size_t length) {
  bool is_there = fork_on(!strncasecmp(reading->text, word, length));
  reading->text += is_there ? length : 0;
  return is_there;
}

static bool read_name(struct reading *reading, const char (*names)[10], int count, int *result) {
  for (int index = 0; index < count; index++)
    if (skip_word(reading, names[index], 3)) {
      skip_word(reading, names[index] + 3, strlen(names[index] + 3));
      *result = index;
      return true;
    }
  return false;
}

static bool read_offset(struct reading *reading) {
  skip_spaces(reading);
  if (skip(reading, 'Z')) {
    reading->date->tm_gmtoff = 0;
    return true;
  }
  bool is_west = *reading->text == '-';
  if (!fork_on(is_west | (*reading->text == '+')))
    return false;
  reading->text++;
  int digits = 0, number = 0;
  while (digits < 4 && IS_DIGIT(*reading->text)) {
    number = 10 * number + *reading->text++ - '0';
    if (++digits == 2)
      skip(reading, ':');
  }
  number *= digits == 2 ? 100 : 1;
  if ((digits != 2 && digits != 4) || number % 100 >= 60)
    return false;
  int offset = number / 100 * HOUR + number % 100 * MINUTE;
  reading->date->tm_gmtoff = is_west ? -offset : offset;
  return true;
}

static bool read_seconds(struct reading *reading) {
  if (!IS_DIGIT(*reading->text))
    return false;
  long long time = 0;
  while (IS_DIGIT(*reading->text))
    time = 10 * time + *reading->text++ - '0';
  if (fork_on(time == (time_t)time) && localtime_r(&(time_t){time}, reading->date))
    return true;
  __klee_approximate("strptime of a time that is too large for its types");
  return false;
}

static bool read_all(struct reading *reading, const char *format);

static bool convert(struct reading *reading, char conversion) {
  struct tm *date = reading->date;
  int number;
  if (expansion_of(conversion)) {
    /* A format inside another is read whole or not at all. */
    struct tm before = *date;
    bool is_read = read_all(reading, expansion_of(conversion));
    if (!is_read)
      *date = before;
    return is_read;
  }
  reading->has_new_date |= strchr("bBhCdemyY", conversion) != NULL;
  switch (conversion) {
  case '%':
    return skip(reading, '%');
  case 'n':
  case 't':
    skip_spaces(reading);
    return true;
  case 'a':
  case 'A':
    return reading->has_weekday = read_name(reading, day_names, 7, &date->tm_wday);
  case 'b':
  case 'B':
  case 'h':
    return reading->has_month = read_name(reading, month_names, 12, &date->tm_mon);
  case 'C':
    return read_number(reading, 0, 99, 2, &reading->century);
  case 'd':
  case 'e':
    return reading->has_day = read_number(reading, 1, 31, 2, &date->tm_mday);
  case 'H':
  case 'k':
    reading->has_short_hour = false;
    return read_number(reading, 0, 23, 2, &date->tm_hour);
  case 'I':
  case 'l':
    return reading->has_short_hour =
               read_number(reading, 1, 12, 2, &number) && (date->tm_hour = number % 12, true);
  case 'j':
    return reading->has_day_of_year =
               read_number(reading, 1, 366, 3, &number) && (date->tm_yday = number - 1, true);
  case 'm':
    return reading->has_month =
               read_number(reading, 1, 12, 2, &number) && (date->tm_mon = number - 1, true);
  case 'M':
    return read_number(reading, 0, 59, 2, &date->tm_min);
  case 'p':
    return (reading->is_afternoon = skip_word(reading, "PM", 2)) || skip_word(reading, "AM", 2);
  case 's':
    return read_seconds(reading);
  case 'S':
    return read_number(reading, 0, 61, 2, &date->tm_sec);
  case 'u':
    return reading->has_weekday =
               read_number(reading, 1, 7, 1, &number) && (date->tm_wday = number % 7, true);
  case 'w':
    return reading->has_weekday = read_number(reading, 0, 6, 1, &date->tm_wday);
  case 'U':
    return reading->has_sunday_week = read_number(reading, 0, 53, 2, &reading->week);
  case 'W':
    return reading->has_monday_week = read_number(reading, 0, 53, 2, &reading->week);
  case 'y':
    return reading->has_short_year = read_number(reading, 0, 99, 2, &number) &&
                                     (date->tm_year = number + 100 * (number < 69), true);
  case 'Y':
    reading->has_short_year = false;
    return read_number(reading, 0, 9999, 4, &number) && (date->tm_year = number - 1900, true);
  case 'z':
    return read_offset(reading);
  /* The rest are read but not used. */
  case 'g':
    return read_number(reading, 0, 99, 2, &number);
  case 'V':
    return read_number(reading, 0, 53, 2, &number);
  case 'G':
    if (!IS_DIGIT(*reading->text))
      return false;
    while (IS_DIGIT(*reading->text))
      reading->text++;
    return true;
  case 'Z':
    skip_spaces(reading);
    while (!IS_SPACE(*reading->text) & (*reading->text != '\0'))
      reading->text++;
    return true;
  default:
    return false;
  }
}

static bool read_all(struct reading *reading, const char *format) {
  for (; *format; format++) {
    if (IS_SPACE(*format)) {
      skip_spaces(reading);
    } else if (*format != '%') {
      if (!skip(reading, *format))
        return false;
    } else {
      /* strftime's flags and widths mean nothing here. */
      format += 1 + strspn(format + 1, "_-0^#");
      format += strspn(format, "0123456789");
      if ((*format == 'E') | (*format == 'O')) {
        __klee_approximate("the modifiers E and O of strptime");
        format++;
      }
      if (!*format || !convert(reading, *format))
        return false;
    }
  }
  return true;
}

/* Sets the month and the day of the month, unless they were read, from the day of the year. */
static void place_in_month(const struct reading *reading) {
  struct tm *date = reading->date;
  int year = date->tm_year + 1900, month = 0;
  if (fork_on((unsigned)date->tm_yday >= 365u + is_leap(year)))
    __klee_approximate("strptime of a day outside its year");
  for (int later = 1; later < 12; later++)
    month += days_before_month(year, later) <= date->tm_yday;
  if (!reading->has_month)
    date->tm_mon = month;
  if (!reading->has_day)
    date->tm_mday = date->tm_yday - days_before_month(year, month) + 1;
}

/* Fields that the caller left uninitialised are only computed with, and never branched on. */
static void complete(struct reading *reading) {
  struct tm *date = reading->date;
  if (reading->has_short_hour && reading->is_afternoon)
    date->tm_hour += 12;
  if (reading->century >= 0)
    date->tm_year =
        (reading->century - 19) * 100 + (reading->has_short_year ? date->tm_year % 100 : 0);
  bool lacks_day = !reading->has_month || !reading->has_day;
  if (reading->has_new_date) {
    if (!reading->has_weekday && lacks_day && reading->has_day_of_year) {
      place_in_month(reading);
      reading->has_month = reading->has_day = true;
      lacks_day = false;
    }
    long long year = date->tm_year + 1900;
    int day_of_year = days_before_month(year, date->tm_mon) + date->tm_mday - 1;
    bool is_month = (unsigned)date->tm_mon < 12;
    /* To glibc, the first two months of the year 0 are a day later in the week. */
    long long days = days_before_year(year) + day_of_year + ((year == 0) & (date->tm_mon < 2));
    if (!reading->has_weekday)
      date->tm_wday = is_month ? weekday_of(days) : date->tm_wday;
    if (!reading->has_day_of_year)
      date->tm_yday = is_month ? day_of_year : date->tm_yday;
  }
  if ((reading->has_sunday_week || reading->has_monday_week) && reading->has_weekday) {
    int first_day = !reading->has_sunday_week;
    int new_year = weekday_of(days_before_year(date->tm_year + 1900));
    if (!reading->has_day_of_year)
      date->tm_yday = (7 - new_year + first_day) % 7 + 7 * (reading->week - 1) +
                      (date->tm_wday - first_day + 7) % 7;
    if (lacks_day)
      place_in_month(reading);
  }
}

char *strptime(const char *text, const char *format, struct tm *date) {
  struct reading reading = {text, date, .century = -1};
  if (!read_all(&reading, format))
    return NULL;
  complete(&reading);
  return (char *)reading.text;
}

char *strptime_l(const char *text, const char *format, struct tm *date, locale_t) {
  return strptime(text, format, date);
}
