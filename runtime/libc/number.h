/* An integer being read digit by digit. Its sign, value and overflow are all terms, so parsing
 * forks only on where the number starts and ends. */
#ifndef KLEE_LIBC_NUMBER_H
#define KLEE_LIBC_NUMBER_H

#include "characters.h"
#include <errno.h>
#include <limits.h>
#include <stdbool.h>

struct number {
  unsigned long long magnitude;
  /* The largest magnitude with as many digits; short numbers need no overflow conditions. */
  unsigned long long ceiling;
  bool is_negative, has_overflowed;
};

static inline void append_digit(struct number *number, int c, unsigned base) {
  unsigned digit = base <= 10 ? (unsigned)c - '0' : digit_value(c);
  unsigned long long cutoff = ULLONG_MAX / base;
  if (number->ceiling < cutoff)
    number->ceiling = number->ceiling * base + base - 1;
  else
    number->has_overflowed |= (number->magnitude > cutoff) |
                              ((number->magnitude == cutoff) & (digit > ULLONG_MAX % base));
  number->magnitude = number->magnitude * base + digit;
}

/* The result of strtol or its kin, for a type whose unsigned form goes up to `largest`. */
static inline unsigned long long clamp(const struct number *number, bool is_signed,
                                       unsigned long long largest) {
  unsigned long long value = number->is_negative ? -number->magnitude : number->magnitude;
  if (number->ceiling <= largest / 128)
    return value;
  unsigned long long limit = is_signed ? largest / 2 + number->is_negative : largest;
  bool is_out_of_range = number->has_overflowed | (number->magnitude > limit);
  int previous = errno;
  errno = is_out_of_range ? ERANGE : previous;
  return is_out_of_range ? limit : value;
}

#endif
