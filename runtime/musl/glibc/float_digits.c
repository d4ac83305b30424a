/* ecvt, fcvt and gcvt. */
#include "approximate.h"
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int limited(int digits) { return digits < DBL_DECIMAL_DIG ? digits : DBL_DECIMAL_DIG; }

char *gcvt(double value, int digits, char *text) {
  sprintf(text, "%.*g", limited(digits), value);
  return text;
}

/* `value` with `places` digits after the point, without its point and leading zeros. */
static char *digits_of(double value, int places, int *point, int *is_negative, char *text) {
  *is_negative = isfinite(value) && signbit(value);
  sprintf(text, "%.*f", limited(places), isfinite(value) ? fabs(value) : value);
  *point = strspn(text, "0123456789");
  if (!*point || !text[*point])
    return text;
  const char *fraction = text + *point + 1;
  char *end = text + *point;
  if (*text == '0' && value != 0) {
    *point = -strspn(fraction, "0");
    fraction -= *point;
    end = text;
  }
  memmove(end, fraction, strlen(fraction) + 1);
  return text;
}

char *fcvt(double value, int places, int *point, int *is_negative) {
  static char text[DBL_MAX_10_EXP + DBL_DECIMAL_DIG + 4];
  if (places < 0)
    __klee_approximate("fcvt with a negative number of places");
  return digits_of(value, places < 0 ? 0 : places, point, is_negative, text);
}

/* glibc scales by a power of ten first, so the last digits carry that rounding. */
char *ecvt(double value, int digits, int *point, int *is_negative) {
  static char text[DBL_DECIMAL_DIG + 6];
  int exponent = 0;
  double power = 1;
  /* With 32 bits, glibc keeps the larger powers in more precision. */
  if (sizeof(long) == 4 && isfinite(value) && value != 0 &&
      (fabs(value) < 1 || fabs(value) >= 1e22))
    __klee_approximate("ecvt of a very large or small number in 32-bit code");
  if (value != 0 && fabs(value) < 1e-307) {
    __klee_approximate("ecvt of a number below 1e-307");
    value = copysign(0, value);
  } else if (value != 0 && fabs(value) < 1) {
    for (; fabs(value) * power < 1; exponent--)
      power *= 10;
    value *= power;
  } else if (isfinite(value)) {
    for (; fabs(value) >= power * 10; exponent++)
      power *= 10;
    value /= power;
  }
  if (digits > 0) {
    digits_of(value, limited(digits) - 1, point, is_negative, text);
  } else {
    *text = '\0';
    *point = 1;
    *is_negative = isfinite(value) && signbit(value);
  }
  *point += exponent;
  return text;
}
