/* wcstol, wcstod and their kin, which read a narrow copy of the number. */
#include "libc/characters.h"
#include <inttypes.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

/* How many characters could belong to a number. */
static size_t extent_of(const wchar_t *text) {
  size_t length = 0;
  for (wchar_t c; c = text[length], IS_ALNUM(c) | (c == '.') | (c == '+') | (c == '-') |
                                        (c == '(') | (c == ')') | (c == '_');)
    length++;
  return length;
}

/* `call` reads `narrow` and sets `stop`, unless it refuses its arguments. */
#define READ_NARROWED(type, call)                                                                  \
  const wchar_t *start = text;                                                                     \
  while (iswspace(*start))                                                                         \
    start++;                                                                                       \
  size_t length = extent_of(start);                                                                \
  char narrow[length + 1], *stop = NULL;                                                           \
  for (size_t index = 0; index < length; index++)                                                  \
    narrow[index] = start[index];                                                                  \
  narrow[length] = '\0';                                                                           \
  type value = call;                                                                               \
  if (end && stop)                                                                                 \
    *end = (wchar_t *)(stop == narrow ? text : start + (stop - narrow));                           \
  return value

#define INTEGER_READER(type, name)                                                                 \
  type wcsto##name(const wchar_t *text, wchar_t **end, int base) {                                 \
    READ_NARROWED(type, strto##name(narrow, &stop, base));                                         \
  }

#define FLOAT_READER(type, name)                                                                   \
  type wcsto##name(const wchar_t *text, wchar_t **end) {                                           \
    READ_NARROWED(type, strto##name(narrow, &stop));                                               \
  }

INTEGER_READER(long, l)
INTEGER_READER(long long, ll)
INTEGER_READER(unsigned long, ul)
INTEGER_READER(unsigned long long, ull)
INTEGER_READER(intmax_t, imax)
INTEGER_READER(uintmax_t, umax)
FLOAT_READER(float, f)
FLOAT_READER(double, d)
FLOAT_READER(long double, ld)
