/* The numbers of scanf. It can put back only one character, so it takes text such as "1e+" or "0x"
 * that strtod and strtol would leave. */
#include "approximate.h"
#include "libc/number.h"
#include "scan.h"
#include <stdlib.h>

enum { LONGEST_FLOAT = 1200 };

/* The part of the input that one conversion may read. */
struct field {
  struct scanner *scanner;
  /* Negative if there is no limit. */
  int width;
  /* Keeps what was taken, if it is not null. */
  char *text;
  int length;
};

static int next(struct field *field) { return field->width ? peek(field->scanner) : -1; }

static bool take_if(struct field *field, bool is_wanted) {
  if (!fork_on(is_wanted))
    return false;
  if (field->text && field->length < LONGEST_FLOAT)
    field->text[field->length] = next(field);
  field->length++;
  field->width -= field->width > 0;
  pass(field->scanner);
  return true;
}

static bool take_letter(struct field *field, int letter) {
  return take_if(field, (next(field) | 0x20) == letter);
}

static bool take_sign(struct field *field) {
  int c = next(field);
  return take_if(field, (c == '-') | (c == '+'));
}

/* The first character that does not fit is lost too. */
static bool take_word(struct field *field, const char *word) {
  for (; *word; word++) {
    int c = next(field);
    if (!take_if(field, c != -1) || TO_LOWER(c) != *word)
      return false;
  }
  return true;
}

bool __klee_scan_integer(struct scanner *scanner, int conversion, int width, int size,
                         unsigned long long *value) {
  struct field field = {scanner, width};
  unsigned base = conversion == 'i'                        ? 0
                  : conversion == 'o'                      ? 8
                  : conversion == 'b'                      ? 2
                  : conversion == 'd' || conversion == 'u' ? 10
                                                           : 16;
  if (conversion == 'p' && (unsigned)width >= 5 && take_if(&field, next(&field) == '(')) {
    *value = 0;
    return take_letter(&field, 'n') && take_letter(&field, 'i') && take_letter(&field, 'l') &&
           take_if(&field, next(&field) == ')');
  }
  struct number number = {.is_negative = next(&field) == '-'};
  number.is_negative &= take_sign(&field);

  bool has_digits = base != 10 && base != 8 && take_if(&field, next(&field) == '0');
  if (has_digits && base != 2 && take_letter(&field, 'x'))
    base = 16;
  else if (has_digits && base != 16 && scanner->dialect == C23 && take_letter(&field, 'b'))
    base = 2;
  else if (!base)
    base = has_digits ? 8 : 10;
  for (int c; c = next(&field), take_if(&field, is_digit_in(c, base)); has_digits = true)
    append_digit(&number, c, base);
  if (scanner->is_stream)
    peek(scanner);
  if (has_digits)
    *value = clamp(&number, (conversion == 'd') | (conversion == 'i'),
                   size == sizeof(long long) ? ULLONG_MAX : ULONG_MAX);
  return has_digits;
}

static bool take_digits(struct field *field, unsigned base) {
  int before = field->length;
  while (take_if(field, is_digit_in(next(field), base)))
    continue;
  return field->length != before;
}

static bool take_float(struct field *field) {
  take_sign(field);
  if (take_letter(field, 'n'))
    return take_word(field, "an");
  if (take_letter(field, 'i'))
    return take_word(field, "nf") && (!take_letter(field, 'i') || take_word(field, "nity"));

  int start = field->length;
  bool has_zero = take_if(field, next(field) == '0');
  bool is_hexadecimal = has_zero && field->width != 1 && take_letter(field, 'x');
  unsigned base = is_hexadecimal ? 16 : 10;
  bool has_digits = take_digits(field, base) | (has_zero & !is_hexadecimal);
  if (take_if(field, next(field) == '.'))
    has_digits |= take_digits(field, base);
  if (has_digits && take_letter(field, is_hexadecimal ? 'p' : 'e')) {
    take_sign(field);
    take_digits(field, 10);
  }
  return is_hexadecimal ? field->length > start + 2 : has_digits;
}

bool __klee_scan_float(struct scanner *scanner, int width, int size, void *value) {
  char text[LONGEST_FLOAT + 1];
  struct field field = {scanner, width, text};
  if (!take_float(&field))
    return false;
  if (field.length > LONGEST_FLOAT) {
    __klee_approximate("scanning a float of more than 1,200 characters");
    field.length = LONGEST_FLOAT;
  }
  text[field.length] = '\0';
  if (size == sizeof(float))
    *(float *)value = strtof(text, NULL);
  else if (size == sizeof(double))
    *(double *)value = strtod(text, NULL);
  else
    *(long double *)value = strtold(text, NULL);
  return true;
}
