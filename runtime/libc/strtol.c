/* strtol and its kin. */
#include "engine.h"
#include "number.h"

enum syntax { BEFORE_C23, C23 };

/* Whether `text` starts with 0, then `letter`, then a digit. */
static bool has_prefix(const char *text, char letter, unsigned base) {
  return text[0] == '0' && (text[1] | 0x20) == letter && is_digit_in(text[2], base);
}

static unsigned long long parse(const char *text, char **end, unsigned base, bool is_signed,
                                unsigned long long largest, enum syntax syntax) {
  if ((base == 1) | (base > 36)) {
    errno = EINVAL;
    return 0;
  }
  struct number number = {0};
  const char *cursor = text;
  while (IS_SPACE(*cursor))
    cursor++;
  if (fork_on((*cursor == '-') | (*cursor == '+')))
    number.is_negative = *cursor++ == '-';

  if ((base == 0 || base == 16) && has_prefix(cursor, 'x', 16)) {
    base = 16;
    cursor += 2;
  } else if (syntax == C23 && (base == 0 || base == 2) && has_prefix(cursor, 'b', 2)) {
    base = 2;
    cursor += 2;
  } else if (base == 0) {
    base = fork_on(*cursor == '0') ? 8 : 10;
  }

  const char *digits = cursor;
  for (; is_digit_in(*cursor, base); cursor++)
    append_digit(&number, *cursor, base);
  if (end)
    *end = (char *)(cursor == digits ? text : cursor);
  return clamp(&number, is_signed, largest);
}

#define PARSERS(type, name, is_signed, largest)                                                    \
  type name(const char *text, char **end, int base) {                                              \
    return parse(text, end, base, is_signed, largest, BEFORE_C23);                                 \
  }                                                                                                \
                                                                                                   \
  type __isoc23_##name(const char *text, char **end, int base) {                                   \
    return parse(text, end, base, is_signed, largest, C23);                                        \
  }

PARSERS(long, strtol, true, ULONG_MAX)
PARSERS(unsigned long, strtoul, false, ULONG_MAX)
PARSERS(long long, strtoll, true, ULLONG_MAX)
PARSERS(unsigned long long, strtoull, false, ULLONG_MAX)

int atoi(const char *text) { return parse(text, NULL, 10, true, ULONG_MAX, BEFORE_C23); }
long atol(const char *text) { return parse(text, NULL, 10, true, ULONG_MAX, BEFORE_C23); }
long long atoll(const char *text) { return parse(text, NULL, 10, true, ULLONG_MAX, BEFORE_C23); }

ALIAS(strtoq, strtoll);
ALIAS(strtoimax, strtoll);
ALIAS(strtouq, strtoull);
ALIAS(strtoumax, strtoull);
ALIAS(__isoc23_strtoimax, __isoc23_strtoll);
ALIAS(__isoc23_strtoumax, __isoc23_strtoull);
