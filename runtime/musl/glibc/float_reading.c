/* Decimal and hexadecimal text to the nearest float, with glibc's errno and NaNs. */
#include "float_reading.h"
#include "approximate.h"
#include "libc/characters.h"
#include "libc/engine.h"
#include <errno.h>
#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TOP_BIT (1ULL << 63)

/* Exponents are cut to this, which is beyond every float even after a text full of zeros. */
enum { HUGE_EXPONENT = 500000000 };

/* A positive number: `bits`, whose top one is worth two to the `exponent`, then one more bit, then
 * whether any other follows. It is zero if `bits` is. */
struct binary {
  uint64_t bits;
  int exponent;
  bool half, has_more;
};

static int largest_exponent(int precision) {
  return (precision == FLT_MANT_DIG   ? FLT_MAX_EXP
          : precision == DBL_MANT_DIG ? DBL_MAX_EXP
                                      : LDBL_MAX_EXP) -
         1;
}

/* `significand` has its leading bit, unless the number is subnormal. */
static void store(void *value, int precision, bool is_negative, int biased, uint64_t significand) {
  if (precision == LDBL_MANT_DIG) {
    memcpy(value, &significand, 8);
    memcpy((char *)value + 8, &(uint16_t){is_negative << 15 | biased}, 2);
    return;
  }
  int size = precision == FLT_MANT_DIG ? 4 : 8;
  uint64_t bits = (uint64_t)is_negative << (8 * size - 1) | (uint64_t)biased << (precision - 1) |
                  (significand & ~(-1ULL << (precision - 1)));
  memcpy(value, &bits, size);
}

/* Drops bits from the low end, into `half` and `has_more`. */
static struct binary shortened(struct binary number, int count) {
  for (count = count < 66 ? count : 66; count; count--, number.bits >>= 1) {
    number.has_more |= number.half;
    number.half = number.bits & 1;
  }
  return number;
}

static bool rounds_up(struct binary number) {
  return number.half & (number.has_more | (number.bits & 1));
}

static void store_rounded(void *value, int precision, bool is_negative, struct binary number) {
  if (!number.bits)
    return store(value, precision, is_negative, 0, 0);
  int bias = largest_exponent(precision), biased = number.exponent + bias;
  uint64_t leading = 1ULL << (precision - 1), largest = leading | (leading - 1);
  number = shortened(number, 64 - precision);
  bool carries = rounds_up(number) & (number.bits == largest);
  if (biased < 1) {
    /* Some versions of glibc forget this bit when they shorten the number again. */
    if (fork_on(number.half & !number.has_more))
      __klee_approximate("reading a subnormal number that has one bit more than its type");
    bool is_tiny = biased + carries < 1;
    number = shortened(number, 1 - biased);
    if (is_tiny & (number.half | number.has_more))
      errno = ERANGE;
    number.bits += rounds_up(number);
    return store(value, precision, is_negative, number.bits == leading, number.bits);
  }
  if (biased + carries > 2 * bias) {
    errno = ERANGE;
    return store(value, precision, is_negative, 2 * bias + 1, leading);
  }
  store(value, precision, is_negative, biased + carries,
        carries ? leading : number.bits + rounds_up(number));
}

/* A natural number of any size, lowest limb first and with no leading zero limb. */
struct natural {
  uint32_t *limbs;
  int count;
};

static void multiply_add(struct natural *number, uint32_t factor, uint64_t carry) {
  for (int index = 0; index < number->count; index++, carry >>= 32)
    number->limbs[index] = carry += (uint64_t)number->limbs[index] * factor;
  if (carry)
    number->limbs[number->count++] = carry;
}

static void multiply_by_power(struct natural *number, uint32_t base, int power) {
  while (power > 0) {
    uint32_t factor = 1;
    for (; power && factor <= UINT32_MAX / base; power--)
      factor *= base;
    multiply_add(number, factor, 0);
  }
}

static int bit_length(const struct natural *number) {
  return 32 * number->count - __builtin_clz(number->limbs[number->count - 1]);
}

/* Subtracts unless the difference would be negative, and says whether it did. */
static bool subtract(struct natural *from, const struct natural *amount) {
  int index = from->count;
  if (index == amount->count) {
    while (index > 1 && from->limbs[index - 1] == amount->limbs[index - 1])
      index--;
    if (from->limbs[index - 1] < amount->limbs[index - 1])
      return false;
  } else if (index < amount->count) {
    return false;
  }
  int64_t borrow = 0;
  for (index = 0; index < from->count; index++, borrow >>= 32)
    from->limbs[index] = borrow +=
        (int64_t)from->limbs[index] - (index < amount->count ? amount->limbs[index] : 0);
  while (from->count && !from->limbs[from->count - 1])
    from->count--;
  return true;
}

/* The significant digits of a text, which may have a point among them. Without the point, they are
 * to be multiplied by the base to the `scale`. */
struct digits {
  const char *first;
  int count, scale;
};

static int next_digit(const char **cursor) {
  *cursor += **cursor == '.';
  return digit_value(*(*cursor)++);
}

static struct binary by_long_division(struct digits digits) {
  int room = (digits.count + abs(digits.scale)) / 9 + 3;
  uint32_t upper[room], lower[room];
  struct natural dividend = {upper, 0}, divisor = {lower, 1};
  *lower = 1;
  for (int count = digits.count; count; count--)
    multiply_add(&dividend, 10, next_digit(&digits.first));
  multiply_by_power(digits.scale < 0 ? &divisor : &dividend, 5, abs(digits.scale));
  int excess = bit_length(&dividend) - bit_length(&divisor);
  multiply_by_power(excess < 0 ? &dividend : &divisor, 2, abs(excess));

  struct binary number = {.exponent = digits.scale + excess + 64};
  for (; !(number.bits & TOP_BIT); number.exponent--) {
    number.bits = number.bits << 1 | subtract(&dividend, &divisor);
    multiply_add(&dividend, 2, 0);
  }
  number.half = subtract(&dividend, &divisor);
  number.has_more = dividend.count;
  return number;
}

static struct binary from_decimal(struct digits digits, int precision) {
  int magnitude = digits.count + digits.scale;
  if (abs(magnitude) > largest_exponent(precision) / 3 + 30)
    return (struct binary){TOP_BIT, magnitude < 0 ? -HUGE_EXPONENT : HUGE_EXPONENT};
  if (digits.count > 19 || abs(digits.scale) > 27)
    return by_long_division(digits);

  /* Both operands are exact long doubles, so the result is the nearest one. */
  uint64_t whole = 0;
  const char *cursor = digits.first;
  for (int count = digits.count; count; count--)
    whole = 10 * whole + next_digit(&cursor);
  long double power = 1;
  for (int count = abs(digits.scale); count; count--)
    power *= 10;
  union {
    long double value;
    struct {
      uint64_t bits;
      uint16_t biased;
    };
  } nearest = {digits.scale < 0 ? whole / power : whole * power};
  /* Rounding it again is right unless it lies just between two floats. */
  if (precision < 64 && nearest.bits << precision == TOP_BIT)
    return by_long_division(digits);
  return (struct binary){nearest.bits, nearest.biased - (LDBL_MAX_EXP - 1)};
}

static struct binary from_hexadecimal(struct digits digits, int exponent) {
  struct binary number = {.exponent = exponent + 4 * (digits.scale + digits.count) - 1};
  int taken = 0;
  for (int count = digits.count; count; count--)
    for (int digit = next_digit(&digits.first), place = 3; place >= 0; place--) {
      bool bit = digit >> place & 1;
      if (!taken && !fork_on(bit))
        number.exponent--;
      else if (++taken <= 64)
        number.bits |= (uint64_t)bit << (64 - taken);
      else if (taken == 65)
        number.half = bit;
      else
        number.has_more |= bit;
    }
  return number;
}

/* Returns the end of the digits, or null if there are none. */
static const char *read_digits(const char *text, unsigned base, struct digits *digits) {
  bool has_point = false, has_digit = false;
  for (*digits = (struct digits){0};; text++) {
    if (!is_digit_in(*text, base)) {
      if (has_point || *text != '.')
        return has_digit ? text : NULL;
      has_point = true;
      continue;
    }
    has_digit = true;
    if (!digits->first && fork_on(*text != '0'))
      digits->first = text;
    digits->count += digits->first != NULL;
    digits->scale -= has_point;
  }
}

static int read_exponent(const char **text, char letter) {
  if ((**text | 0x20) != letter)
    return 0;
  const char *sign = *text + 1, *cursor = sign + fork_on((*sign == '+') | (*sign == '-'));
  long long exponent = 0;
  for (; IS_DIGIT(*cursor); *text = ++cursor)
    exponent = exponent < HUGE_EXPONENT ? 10 * exponent + (*cursor - '0') : exponent;
  exponent = exponent < HUGE_EXPONENT ? exponent : HUGE_EXPONENT;
  return *sign == '-' ? -exponent : exponent;
}

static bool skip_word(const char **text, const char *word) {
  const char *cursor = *text;
  for (; *word; word++)
    if ((*cursor++ | 0x20) != *word)
      return false;
  *text = cursor;
  return true;
}

/* Reads what may follow "nan": a word in parentheses, which counts if it is a number. */
static uint64_t read_payload(const char **text) {
  if (**text != '(')
    return 0;
  const char *start = *text + 1, *close = start;
  while (IS_ALNUM(*close) | (*close == '_'))
    close++;
  if (*close != ')')
    return 0;
  *text = close + 1;
  char *end;
  uint64_t payload = strtoull(start, &end, 0);
  return end == close ? payload : 0;
}

/* Returns the end of the number, or null. */
static const char *read_magnitude(const char *text, int precision, bool is_negative, void *value) {
  struct digits digits;
  struct binary number = {0};
  const char *end;
  if (*text == '0' && (text[1] | 0x20) == 'x' && (end = read_digits(text + 2, 16, &digits))) {
    number = from_hexadecimal(digits, read_exponent(&end, 'p'));
  } else if ((end = read_digits(text, 10, &digits))) {
    digits.scale += read_exponent(&end, 'e');
    if (digits.count)
      number = from_decimal(digits, precision);
  } else {
    uint64_t leading = 1ULL << (precision - 1), fraction = 0;
    if (skip_word(&text, "nan"))
      fraction = leading / 2 | (read_payload(&text) & (leading - 1));
    else if (skip_word(&text, "inf"))
      skip_word(&text, "inity");
    else
      return NULL;
    store(value, precision, is_negative, 2 * largest_exponent(precision) + 1, leading | fraction);
    return text;
  }
  store_rounded(value, precision, is_negative, number);
  return end;
}

void __klee_read_float(const char *text, char **end, int precision, void *value) {
  const char *cursor = text;
  while (IS_SPACE(*cursor))
    cursor++;
  bool is_negative = *cursor == '-';
  cursor += fork_on(is_negative | (*cursor == '+'));
  if (!(cursor = read_magnitude(cursor, precision, is_negative, value)))
    store(value, precision, false, 0, 0);
  if (end)
    *end = (char *)(cursor ?: text);
}
