/* Calendars, time zones, and dates as text. */
#include "case.h"
#include <time.h>

static void say_date(const struct tm *date) {
  if (!date)
    return SAY("NULL");
  SAY("%d-%d-%d %d:%d:%d w%d y%d s%d %+ld %s", date->tm_year, date->tm_mon, date->tm_mday,
      date->tm_hour, date->tm_min, date->tm_sec, date->tm_wday, date->tm_yday, date->tm_isdst,
      date->tm_gmtoff, date->tm_zone ?: "-");
}

/* Often within hours of a change of the clocks in Europe or America. */
static time_t any_time(void) {
  if (!below(8))
    return any_integer();
  return below(2)
             ? (int64_t)random_bits() >> 30
             : ONE_OF(1710054000, 1730613600, 1711846800, 1729990800, 0, 951782400, 4108690800) +
                   1800 * between(-12, 12);
}

static struct tm any_date(void) {
  struct tm date = {0};
  time_t time = any_time() % 100000000000;
  gmtime_r(&time, &date);
  int *fields[] = {&date.tm_sec,  &date.tm_min, &date.tm_hour,
                   &date.tm_mday, &date.tm_mon, &date.tm_year};
  if (!below(3))
    *PICK(fields) = below(4) ? between(-70, 70) - 1900 * !below(6) : (int)any_integer() / 2;
  date.tm_isdst = between(-1, 1);
  return date;
}

static void in_zone(const char *zone) {
  setenv("TZ", zone, 1);
  /* glibc's errno may be left over from looking for the zone's file. */
  CASE("tzset", say_text(zone), tzset(), errno = 0,
       SAY("%s %s %ld %d", tzname[0], tzname[1], timezone, daylight));
  /* All of a zone's cases stand or fall with its loading. */
  const char *zone_loss = strcmp(zone, "AAA3BBB") && strcmp(zone, "right/UTC") ? NULL : zone;
  for (int count = zone_loss ? 0 : 12; count; count--) {
    time_t time = any_time();
    struct tm date = any_date(), copy = date;
    CASE("localtime", say_text(zone), NUMBER(time), say_date(localtime(&time)),
         say_date(localtime_r(&time, &copy)));
    CASE("ctime", say_text(zone), NUMBER(time), TEXT(ctime(&time)), TEXT(ctime_r(&time, room())));
    CASE("mktime", say_text(zone), say_date(&date),
         NUMBER(count % 2 ? mktime(&date) : timelocal(&date)), say_date(&date));
  }
}

static void universal(void) {
  time_t time = any_time(), other = any_time();
  struct tm date = any_date(), copy;
  CASE("gmtime", NUMBER(time), say_date(gmtime(&time)), say_date(gmtime_r(&time, &copy)));
  CASE("asctime", say_date(&date), TEXT(asctime(&date)), TEXT(asctime_r(&date, room())));
  CASE("timegm", say_date(&date), NUMBER(timegm(&date)), say_date(&date));
  CASE("difftime", SAY("%lld %lld %a", (long long)time, (long long)other, difftime(time, other)));
}

static void printing(void) {
  struct tm date = any_date();
  date.tm_gmtoff = ONE_OF(0, 3600, -12600, 45);
  date.tm_zone = PICK(((const char *[]){"CEST", "Zone", "", NULL}));
  char *format = room(), *text = room();
  sprintf(format, "%s%%%s%s%s%c%s", joined("a|%%", 1), below(2) ? "" : joined("_|-|0|^|#", 2),
          below(2) ? "" : joined("1|3|6|12|30", 1), below(4) ? "" : joined("E|O", 1),
          PICK("aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%+q"), joined("z|%d", 1));
  size_t size = below(5) ? 100 : below(12), length;
  CASE("strftime", say_text(format), say_date(&date), NUMBER(size),
       NUMBER(length = strftime(text, size, format, &date)), say_bytes(text, length + !!length),
       NUMBER(strftime_l(text, size, format, &date, locale)));
  /* Here glibc reads outside its table for a month that does not exist. */
  date.tm_mon = (unsigned)date.tm_mon % 12;
  wchar_t *wide = room();
  CASE("wcsftime", say_text(format), say_date(&date), NUMBER(size),
       NUMBER(length = wcsftime(wide, size, widened(format), &date)), say_wide(wide, length),
       NUMBER(wcsftime_l(wide, size, widened(format), &date, locale)));
}

static void parsing(void) {
  const char *format =
      joined("%a|%A|%b|%B|%c|%C|%d|%D|%e|%F|%g|%G|%h|%H|%I|%j|%k|%l|%m|%M|%n|%p|%r|%R|"
             "%s|%S|%t|%T|%u|%U|%V|%w|%W|%x|%X|%y|%Y|%Y|%z|%Z|%%|%-d|%4Y|%Ey|%Od|%P| | |-|:",
             4);
  struct tm source = any_date(),
            date = {.tm_year = ONE_OF(0, 124), .tm_mday = below(2), .tm_wday = 9, .tm_yday = 9};
  source.tm_gmtoff = ONE_OF(0, 3600, -12600);
  char *text = room();
  if (!below(3) || !strftime(text, 200, format, &source))
    text = joined(
        "0|1|2|3|12|31|59|60|61|99|366|2024| | |-|+|:|/|Z|mon|Monda|MAY|june|pm|AM|+01:30", 5);
  else if (!below(4))
    text[below(strlen(text))] = PICK("09 :");
  struct tm copy = date;
  CASE("strptime", say_text(text), say_text(format), say_date(&date),
       OFFSET(strptime(text, format, &date), text), say_date(&date),
       OFFSET(strptime_l(text, format, &copy, locale), text));
}

static void run_in_locale(void) {
  static const char *const zones[] = {"",
                                      "UTC",
                                      "UTC0",
                                      ":Europe/Berlin",
                                      "America/New_York",
                                      "Europe/London",
                                      "Europe/Dublin",
                                      "Australia/Lord_Howe",
                                      "Asia/Kolkata",
                                      "Asia/Tokyo",
                                      "America/Sao_Paulo",
                                      "Africa/Casablanca",
                                      "Pacific/Apia",
                                      "EST5EDT",
                                      "Etc/GMT+5",
                                      "/usr/share/zoneinfo/Europe/Moscow",
                                      "Nowhere/Land",
                                      "x",
                                      "<+03>-3",
                                      "IST-5:30",
                                      "CET-1CEST,M3.5.0,M10.5.0/3",
                                      "AAA3BBB,J60/-1,300/26",
                                      "AAA3BBB",
                                      "NZST-12NZDT-13:00:30,M9.5.0,M4.1.0/3",
                                      "right/UTC",
                                      ":"};
  REPEAT(12) in_zone(PICK(zones));
  setenv("TZ", MB_CUR_MAX > 1 ? "CET-1CEST,M3.5.0,M10.5.0/3" : "UTC0", 1);
  tzset();
  REPEAT(40) universal();
  REPEAT(300) printing(), parsing();
}

static void run(void) { in_each_locale(run_in_locale); }
