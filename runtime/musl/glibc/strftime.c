/* strftime and wcsftime, with GNU's flags, widths and conversions. */
#include "approximate.h"
#include "calendar.h"
#include "libc/characters.h"
#include "posix/engine.h"
#include "time_names.h"
#include <limits.h>
#include <string.h>
#include <wchar.h>

/* Narrow or wide characters. */
struct string {
  const void *start;
  bool is_wide;
};

static int character_at(struct string string, size_t place) {
  return string.is_wide ? ((const wchar_t *)string.start)[place]
                        : ((const unsigned char *)string.start)[place];
}

/* The length goes on counting when the buffer is full. */
struct output {
  void *buffer;
  bool is_wide;
  size_t size, length;
};

struct directive {
  /* '_', '-', '0' or none. */
  int padding;
  /* 'E', 'O' or none. */
  int modifier;
  int conversion, width;
  bool is_upper_case, is_lower_case, swaps_case;
};

static void put(struct output *out, int c) {
  if (out->buffer && out->length + 1 < out->size) {
    if (out->is_wide)
      ((wchar_t *)out->buffer)[out->length] = c;
    else
      ((char *)out->buffer)[out->length] = c;
  }
  out->length++;
}

static void repeat(struct output *out, int c, int times) {
  for (; times > 0 && out->buffer && out->length < out->size; times--)
    put(out, c);
  out->length += times > 0 ? times : 0;
}

static void pad(struct output *out, const struct directive *directive, size_t length) {
  repeat(out, directive->padding == '0' ? '0' : ' ', directive->width - (int)length);
}

static void put_part(struct output *out, const struct directive *directive, struct string text,
                     size_t start, size_t end) {
  pad(out, directive, end - start);
  while (start < end) {
    int c = character_at(text, start++);
    put(out, directive->is_lower_case ? TO_LOWER(c) : directive->is_upper_case ? TO_UPPER(c) : c);
  }
}

static void put_text(struct output *out, const struct directive *directive, const char *text,
                     size_t limit) {
  put_part(out, directive, (struct string){text}, 0, strnlen(text, limit));
}

/* Only %s needs more than 32 bits, which are far easier for the solver. */
static int digit_at(unsigned long long magnitude, unsigned long long unit) {
  if (klee_is_symbolic(magnitude) && unit <= UINT_MAX && !__klee_possible(magnitude > UINT_MAX))
    return (unsigned)magnitude / (unsigned)unit % 10;
  return magnitude / unit % 10;
}

/* `usual` is the padding that the conversion has if the directive gives none. */
static void put_number(struct output *out, struct directive directive, int digits, int usual,
                       long long number) {
  int padding = directive.padding = directive.padding ?: usual;
  digits = digits > directive.width ? digits : directive.width;
  bool is_negative = fork_on(number < 0);
  unsigned long long magnitude = is_negative ? -number : number, unit = 1;
  /* Leading zeros are digits like the others, so a symbolic number need not fork on them. */
  int count = 1, unforked = padding == '_' || padding == '-' ? 1 : digits - is_negative;
  for (; count < 19 && (count < unforked || fork_on(magnitude >= 10 * unit)); count++)
    unit *= 10;
  int missing = digits - count - is_negative;
  if (padding == '-')
    pad(out, &directive, count + is_negative);
  else if (padding == '_')
    repeat(out, ' ', missing);
  if (is_negative)
    put(out, '-');
  if (padding != '-' && padding != '_')
    repeat(out, '0', missing);
  for (; unit; unit /= 10)
    put(out, '0' + digit_at(magnitude, unit));
}

/* The days since the Monday of the first week of a year, by ISO 8601. */
static int days_in_weeks(int day_of_year, int weekday) {
  return day_of_year - (day_of_year - weekday + 382) % 7 + 3;
}

static int week_date(const struct tm *date, int conversion) {
  int year = date->tm_year + 1900, days = days_in_weeks(date->tm_yday, date->tm_wday);
  int in_last = days_in_weeks(date->tm_yday + 365 + is_leap(year - 1), date->tm_wday);
  int in_next = days_in_weeks(date->tm_yday - 365 - is_leap(year), date->tm_wday);
  year += days < 0 ? -1 : in_next >= 0;
  days = days < 0 ? in_last : in_next >= 0 ? in_next : days;
  return conversion == 'G' ? year : conversion == 'g' ? floor_remainder(year, 100) : days / 7 + 1;
}

/* Gives how many digits the conversion has, or zero if it is not one of a number. */
static int number_for(int conversion, const struct tm *date, int *number) {
  int year = date->tm_year + 1900, hour = date->tm_hour;
  switch (conversion) {
  case 'C':
    return *number = floor_divide(year, 100), 1;
  case 'd':
  case 'e':
    return *number = date->tm_mday, 2;
  case 'g':
  case 'G':
  case 'V':
    return *number = week_date(date, conversion), conversion == 'G' ? 1 : 2;
  case 'H':
  case 'k':
    return *number = hour, 2;
  case 'I':
  case 'l':
    return *number = hour > 12 ? hour - 12 : hour ?: 12, 2;
  case 'j':
    return *number = date->tm_yday + 1, 3;
  case 'm':
    return *number = date->tm_mon + 1, 2;
  case 'M':
    return *number = date->tm_min, 2;
  case 'S':
    return *number = date->tm_sec, 2;
  case 'u':
    return *number = (date->tm_wday + 6) % 7 + 1, 1;
  case 'U':
    return *number = (date->tm_yday - date->tm_wday + 7) / 7, 2;
  case 'w':
    return *number = date->tm_wday, 1;
  case 'W':
    return *number = (date->tm_yday - (date->tm_wday + 6) % 7 + 7) / 7, 2;
  case 'y':
    return *number = floor_remainder(date->tm_year, 100), 2;
  case 'Y':
    return *number = year, 1;
  default:
    return 0;
  }
}

static void put_offset(struct output *out, const struct directive *directive,
                       const struct tm *date) {
  if (date->tm_isdst < 0)
    return;
  int offset = date->tm_gmtoff, minutes = (offset < 0 ? -offset : offset) / 60;
  pad(out, directive, 1);
  put(out, offset < 0 ? '-' : '+');
  put_number(out, *directive, 4, '0', minutes / 60 * 100 + minutes % 60);
}

static const char *zone_name(const struct tm *date) {
  if (date->tm_zone && *date->tm_zone)
    return date->tm_zone;
  if (date->tm_isdst < 0)
    return "";
  tzset();
  return date->tm_isdst > 1 ? "?" : tzname[date->tm_isdst];
}

static void put_all(struct output *out, struct string format, const struct tm *date,
                    bool is_upper_case);

static void put_expansion(struct output *out, const struct directive *directive,
                          struct string format, const struct tm *date) {
  if (directive->width) {
    struct output counted = {0};
    put_all(&counted, format, date, false);
    pad(out, directive, counted.length);
  }
  put_all(out, format, date, directive->is_upper_case);
}

/* Puts nothing and returns false for a conversion that does not exist. */
static bool convert(struct output *out, struct directive *directive, const struct tm *date) {
  int conversion = directive->conversion, number;
  bool is_month = conversion == 'b' || conversion == 'h';
  directive->is_upper_case |= directive->swaps_case & is_month;
  const char *modified =
      directive->modifier == 'E' ? "cCnpPrRstTuxXyYzZ%" : "bBCdegGhHIjklmMnpPrRsStTuUVwWyzZ%";
  if (!IS_BETWEEN(conversion, 1, 127) || (directive->modifier && !strchr(modified, conversion)))
    return false;
  int digits = number_for(conversion, date, &number);
  if (digits) {
    put_number(out, *directive, digits, strchr("ekl", conversion) ? '_' : 0, number);
  } else if (expansion_of(conversion)) {
    put_expansion(out, directive, (struct string){expansion_of(conversion)}, date);
  } else if (strchr("aAbBh", conversion)) {
    const char *name = TO_LOWER(conversion) == 'a'
                           ? fork_on((unsigned)date->tm_wday < 7) ? day_names[date->tm_wday] : "?"
                       : fork_on((unsigned)date->tm_mon < 12) ? month_names[date->tm_mon]
                                                              : "?";
    directive->is_upper_case |= directive->swaps_case;
    put_text(out, directive, name, IS_LOWER(conversion) ? 3 : SIZE_MAX);
  } else if (strchr("pPZ", conversion)) {
    directive->is_lower_case = directive->swaps_case || conversion == 'P';
    char half[] = {date->tm_hour > 11 ? 'P' : 'A', 'M', '\0'};
    put_text(out, directive, conversion == 'Z' ? zone_name(date) : half, SIZE_MAX);
  } else if (strchr("nt%", conversion)) {
    put_text(out, directive, conversion == 'n' ? "\n" : conversion == 't' ? "\t" : "%", 1);
  } else if (conversion == 's') {
    struct tm copy = *date;
    time_t time = mktime(&copy);
    if (sizeof time == 4 && fork_on(time == -1))
      __klee_approximate("strftime of a time that is too large for 32 bits");
    struct output counted = {0};
    put_number(&counted, (struct directive){0}, 1, 0, time);
    pad(out, directive, counted.length);
    put_number(out, (struct directive){0}, 1, 0, time);
  } else if (conversion == 'z') {
    put_offset(out, directive, date);
  } else {
    return false;
  }
  return true;
}

/* Returns the place after the directive. */
static size_t read_directive(struct string format, size_t place, struct directive *directive) {
  int c;
  for (; c = character_at(format, place), true; place++)
    if (c == '^')
      directive->is_upper_case = true;
    else if (c == '#')
      directive->swaps_case = true;
    else if ((c == '_') | (c == '-') | (c == '0'))
      directive->padding = c;
    else
      break;
  for (; IS_DIGIT(c); c = character_at(format, ++place)) {
    long long width = directive->width * 10LL + c - '0';
    directive->width = width > INT_MAX ? INT_MAX : width;
  }
  if ((c == 'E') | (c == 'O')) {
    directive->modifier = c;
    c = character_at(format, ++place);
  }
  directive->conversion = c;
  return place + fork_on(c);
}

static void put_all(struct output *out, struct string format, const struct tm *date,
                    bool is_upper_case) {
  for (size_t place = 0, end; character_at(format, place); place = end) {
    struct directive directive = {.is_upper_case = is_upper_case};
    bool is_directive = fork_on(character_at(format, place) == '%');
    end = is_directive ? read_directive(format, place + 1, &directive) : place + 1;
    if (!is_directive || !convert(out, &directive, date))
      put_part(out, &directive, format, place, end);
  }
}

static size_t print(struct output out, const void *format, const struct tm *date) {
  put_all(&out, (struct string){format, out.is_wide}, date, false);
  size_t length = out.length;
  if (length >= out.size)
    return 0;
  out.size++;
  put(&out, '\0');
  return length;
}

size_t strftime(char *buffer, size_t size, const char *format, const struct tm *date) {
  return print((struct output){buffer, false, size - (size == SIZE_MAX)}, format, date);
}

size_t wcsftime(wchar_t *buffer, size_t size, const wchar_t *format, const struct tm *date) {
  return print((struct output){buffer, true, size - (size == SIZE_MAX)}, format, date);
}

size_t strftime_l(char *buffer, size_t size, const char *format, const struct tm *date, locale_t) {
  return strftime(buffer, size, format, date);
}

size_t wcsftime_l(wchar_t *buffer, size_t size, const wchar_t *format, const struct tm *date,
                  locale_t) {
  return wcsftime(buffer, size, format, date);
}
