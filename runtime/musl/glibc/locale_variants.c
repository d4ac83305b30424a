/* Functions that take a locale and behave alike in all that there are. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define CHARACTER_FUNCTION(name)                                                                   \
  int(name##_l)(int c, locale_t) { return name(c); }

CHARACTER_FUNCTION(isalnum)
CHARACTER_FUNCTION(isalpha)
CHARACTER_FUNCTION(isblank)
CHARACTER_FUNCTION(iscntrl)
CHARACTER_FUNCTION(isdigit)
CHARACTER_FUNCTION(isgraph)
CHARACTER_FUNCTION(islower)
CHARACTER_FUNCTION(isprint)
CHARACTER_FUNCTION(ispunct)
CHARACTER_FUNCTION(isspace)
CHARACTER_FUNCTION(isupper)
CHARACTER_FUNCTION(isxdigit)
CHARACTER_FUNCTION(tolower)
CHARACTER_FUNCTION(toupper)

int strcoll_l(const char *left, const char *right, locale_t) { return strcoll(left, right); }
int strcasecmp_l(const char *left, const char *right, locale_t) { return strcasecmp(left, right); }
char *strerror_l(int number, locale_t) { return strerror(number); }

int strncasecmp_l(const char *left, const char *right, size_t limit, locale_t) {
  return strncasecmp(left, right, limit);
}

#define INTEGER_PARSER(type, name)                                                                 \
  type name##_l(const char *text, char **end, int base, locale_t) { return name(text, end, base); }

INTEGER_PARSER(long, strtol)
INTEGER_PARSER(long long, strtoll)
INTEGER_PARSER(unsigned long, strtoul)
INTEGER_PARSER(unsigned long long, strtoull)

#define WIDE_INTEGER_PARSER(type, name)                                                            \
  type name##_l(const wchar_t *text, wchar_t **end, int base, locale_t) {                          \
    return name(text, end, base);                                                                  \
  }

WIDE_INTEGER_PARSER(long, wcstol)
WIDE_INTEGER_PARSER(long long, wcstoll)
WIDE_INTEGER_PARSER(unsigned long, wcstoul)
WIDE_INTEGER_PARSER(unsigned long long, wcstoull)
