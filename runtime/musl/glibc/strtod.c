/* strtod and its kin, for symbolic decimal digits.
 *
 * float_reading.c divides long numbers, which forks on every carry. Where the digits and the power
 * of ten are both exact floats, one correctly rounded operation gives the same (Clinger, 1990).
 * Other symbolic decimals are fixed to one value, which the run's summary reports. */
#include "float_reading.h"
#include "libc/characters.h"
#include "libc/engine.h"
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_DIGITS = 19, MOST_EXPONENT_DIGITS = 9 };

/* The text from `start` to `end` stands for `digits` times ten to the `exponent`. */
struct decimal {
  const char *start, *end;
  unsigned long long digits;
  int digit_count, exponent;
  bool is_negative, is_symbolic, is_too_long;
};

static const char *read_sign(const char *cursor, bool *is_negative) {
  *is_negative = fork_on(*cursor == '-');
  return cursor + (*is_negative || fork_on(*cursor == '+'));
}

static void read_digits(struct decimal *number) {
  for (; IS_DIGIT(*number->end); number->end++, number->digit_count++) {
    number->is_symbolic |= klee_is_symbolic(*number->end);
    number->digits = 10 * number->digits + (*number->end & 15);
  }
  number->is_too_long |= number->digit_count > MOST_DIGITS;
}

static void read_exponent(struct decimal *number) {
  bool is_negative;
  struct decimal power = {.end = read_sign(number->end + 1, &is_negative)};
  read_digits(&power);
  if (!power.digit_count)
    return;
  number->end = power.end;
  number->is_symbolic |= power.is_symbolic;
  number->is_too_long |= power.digit_count > MOST_EXPONENT_DIGITS;
  number->exponent += is_negative ? -power.digits : power.digits;
}

/* False for what is left to float_reading.c: concrete numbers, hexadecimal ones, and words. */
static bool read_symbolic_decimal(const char *text, struct decimal *number) {
  while (IS_SPACE(*text))
    text++;
  *number = (struct decimal){.start = text};
  const char *first = number->end = read_sign(text, &number->is_negative);
  read_digits(number);
  if (number->digit_count == 1 && fork_on((*first == '0') & ((*number->end | 0x20) == 'x')))
    return false;
  if (fork_on(*number->end == '.')) {
    number->end++;
    number->exponent = number->digit_count;
    read_digits(number);
    number->exponent -= number->digit_count;
  }
  if (number->digit_count && fork_on((*number->end | 0x20) == 'e'))
    read_exponent(number);
  return number->digit_count && number->is_symbolic;
}

static void read_fixed(const struct decimal *number, int precision, void *value) {
  size_t length = number->end - number->start;
  char text[length + 1];
  for (size_t index = 0; index < length; index++)
    text[index] = __klee_fix_digit(number->start[index]);
  text[length] = '\0';
  __klee_read_float(text, NULL, precision, value);
}

/* The magnitude, unless it takes more than one operation. 10 to the `exact_powers` is exact. */
#define DEFINE_READER(name, type, LIMIT, exact_powers)                                             \
  static bool name##_magnitude(const struct decimal *number, type *magnitude) {                    \
    int exponent = number->exponent;                                                               \
    if (number->is_too_long)                                                                       \
      return false;                                                                                \
    if (exponent == 0 || number->digits == 0) {                                                    \
      *magnitude = exponent == 0 ? number->digits : 0;                                             \
      return true;                                                                                 \
    }                                                                                              \
    bool overflows = fork_on(exponent > LIMIT##_MAX_10_EXP);                                       \
    if (overflows || exponent < LIMIT##_MIN_10_EXP - LIMIT##_DIG - 4 - number->digit_count) {      \
      *magnitude = overflows ? INFINITY : 0;                                                       \
      errno = ERANGE;                                                                              \
      return true;                                                                                 \
    }                                                                                              \
    if (!IS_BETWEEN(exponent, -exact_powers, exact_powers) ||                                      \
        number->digits > -1ULL >> (64 - LIMIT##_MANT_DIG))                                         \
      return false;                                                                                \
    bool divides = fork_on(exponent < 0);                                                          \
    type power = 1;                                                                                \
    for (int count = divides ? -exponent : exponent; fork_on(count > 0); count--)                  \
      power *= 10;                                                                                 \
    *magnitude = divides ? number->digits / power : number->digits * power;                        \
    return true;                                                                                   \
  }                                                                                                \
                                                                                                   \
  type name(const char *text, char **end) {                                                        \
    struct decimal number;                                                                         \
    type value;                                                                                    \
    if (!read_symbolic_decimal(text, &number)) {                                                   \
      __klee_read_float(text, end, LIMIT##_MANT_DIG, &value);                                      \
      return value;                                                                                \
    }                                                                                              \
    if (end)                                                                                       \
      *end = (char *)number.end;                                                                   \
    if (name##_magnitude(&number, &value))                                                         \
      return number.is_negative ? -value : value;                                                  \
    read_fixed(&number, LIMIT##_MANT_DIG, &value);                                                 \
    return value;                                                                                  \
  }

DEFINE_READER(strtof, float, FLT, 10)
DEFINE_READER(strtod, double, DBL, 22)
DEFINE_READER(strtold, long double, LDBL, 27)
