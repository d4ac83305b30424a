/* The syntax of printf's directives, and fetching their arguments. */
#include "format.h"
#include "libc/characters.h"
#include <errno.h>
#include <limits.h>
#include <string.h>

/* Gives a value above INT_MAX for a number that is. */
static unsigned long long read_number(const char **text) {
  unsigned long long number = 0;
  for (; IS_DIGIT(**text); ++*text)
    number = number > INT_MAX ? number : number * 10 + (**text - '0');
  return number;
}

static int read_source(const char **text) {
  const char *end = *text;
  unsigned long long position = read_number(&end);
  if (end == *text || !fork_on((*end == '$') & (position - 1 < INT_MAX)))
    return NEXT_ARGUMENT;
  *text = end + 1;
  return position;
}

/* Reads a width or a precision; false if it is too large. */
static bool read_amount(const char **text, int *amount, int *source) {
  if (**text == '*') {
    ++*text;
    *source = read_source(text);
    return true;
  }
  unsigned long long number = read_number(text);
  *amount = number;
  return number <= INT_MAX;
}

static const char *read_flags(const char *text, struct directive *directive) {
  for (;; text++) {
    int flag = (*text == '-') * FIELD_LEFT | (*text == '+') * FIELD_PLUS |
               (*text == ' ') * FIELD_SPACE | (*text == '#') * FIELD_ALTERNATE |
               (*text == '0') * FIELD_ZEROS;
    /* No locale here groups digits or has others. */
    if (!flag & (*text != '\'') & (*text != 'I'))
      return text;
    directive->field.flags |= flag;
    directive->has_locale_flags |= !flag;
  }
}

static const char *read_length(const char *text, struct directive *directive) {
  switch (*text) {
  case 'h':
    directive->size = fork_on(text[1] == 'h') ? 1 : 2;
    return text + 3 - directive->size;
  case 'l':
    directive->is_long_double = fork_on(text[1] == 'l');
    directive->size = directive->is_long_double ? sizeof(long long) : sizeof(long);
    directive->is_wide = true;
    return text + 1 + directive->is_long_double;
  case 'L':
  case 'q':
    directive->is_long_double = true;
    /* fall through */
  case 'j':
    directive->size = sizeof(long long);
    directive->is_wide = sizeof(long) == sizeof(long long);
    return text + 1;
  case 't':
  case 'z':
  case 'Z':
    directive->size = sizeof(size_t);
    directive->is_wide = sizeof(size_t) > sizeof(int);
    return text + 1;
  default:
    return text;
  }
}

const char *__klee_parse_directive(const char *text, struct directive *directive) {
  *directive = (struct directive){.field.precision = -1,
                                  .width_source = NO_ARGUMENT,
                                  .precision_source = NO_ARGUMENT,
                                  .size = 4};
  struct klee_field *field = &directive->field;
  /* Most directives are a single letter. */
  if (!IS_ALPHA(*text) | (*text == 'I')) {
    directive->value_source = read_source(&text);
    text = read_flags(text, directive);
    bool fits = read_amount(&text, &field->width, &directive->width_source);
    if (fits && *text == '.') {
      text++;
      fits = read_amount(&text, &field->precision, &directive->precision_source);
    }
    if (!fits) {
      errno = EOVERFLOW;
      return NULL;
    }
  }
  text = read_length(text, directive);
  if (!*text) {
    errno = EINVAL;
    return NULL;
  }
  field->conversion = *text;
  return text + 1;
}

void __klee_next_argument(va_list *arguments, const struct directive *directive,
                          union argument *value) {
  switch (directive ? directive->field.conversion : 'c') {
  case 'b':
  case 'B':
  case 'd':
  case 'i':
  case 'o':
  case 'u':
  case 'x':
  case 'X':
    if (directive->size == 8) {
      value->integer = va_arg(*arguments, unsigned long long);
      break;
    }
    /* fall through */
  case 'c':
  case 'C':
    value->integer = va_arg(*arguments, unsigned);
    break;
  case 'n':
  case 'p':
  case 's':
  case 'S':
    value->pointer = va_arg(*arguments, void *);
    break;
  case 'a':
  case 'A':
  case 'e':
  case 'E':
  case 'f':
  case 'F':
  case 'g':
  case 'G':
    if (directive->is_long_double)
      value->long_real = va_arg(*arguments, long double);
    else
      value->real = va_arg(*arguments, double);
    break;
  }
}

static bool find_directive(int position, const char *format, struct directive *directive) {
  while ((format = strchr(format, '%')) && (format = __klee_parse_directive(format + 1, directive)))
    if (directive->value_source == position)
      return true;
  return false;
}

void __klee_argument_at(int position, const char *format, va_list *arguments,
                        const struct directive *directive, union argument *value) {
  va_list rest;
  va_copy(rest, *arguments);
  for (int skipped = 1; skipped < position; skipped++) {
    struct directive user;
    __klee_next_argument(&rest, find_directive(skipped, format, &user) ? &user : NULL, value);
  }
  __klee_next_argument(&rest, directive, value);
  va_end(rest);
}
