/* strtol and its kin. long, long long and intmax_t are all 64 bits wide. */
#include "engine.h"
#include "number.h"

enum syntax { BEFORE_C23, C23 };

/* Whether `text` starts with 0, then `letter`, then a digit. */
static bool has_prefix(const char *text, char letter, unsigned base) {
  return text[0] == '0' && (text[1] | 0x20) == letter && is_digit_in(text[2], base);
}

static unsigned long parse(const char *text, char **end, unsigned base, bool is_signed,
                           enum syntax syntax) {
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
  return clamp(&number, is_signed);
}

long strtol(const char *text, char **end, int base) {
  return parse(text, end, base, true, BEFORE_C23);
}

unsigned long strtoul(const char *text, char **end, int base) {
  return parse(text, end, base, false, BEFORE_C23);
}

long __isoc23_strtol(const char *text, char **end, int base) {
  return parse(text, end, base, true, C23);
}

unsigned long __isoc23_strtoul(const char *text, char **end, int base) {
  return parse(text, end, base, false, C23);
}

long atol(const char *text) { return parse(text, NULL, 10, true, BEFORE_C23); }
int atoi(const char *text) { return parse(text, NULL, 10, true, BEFORE_C23); }

ALIAS(atoll, atol);
ALIAS(strtoll, strtol);
ALIAS(strtoq, strtol);
ALIAS(strtoimax, strtol);
ALIAS(strtoull, strtoul);
ALIAS(strtouq, strtoul);
ALIAS(strtoumax, strtoul);
ALIAS(__isoc23_strtoll, __isoc23_strtol);
ALIAS(__isoc23_strtoimax, __isoc23_strtol);
ALIAS(__isoc23_strtoull, __isoc23_strtoul);
ALIAS(__isoc23_strtoumax, __isoc23_strtoul);
