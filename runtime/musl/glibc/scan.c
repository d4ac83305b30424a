/* The directives of scanf, and its conversions of text. */
#include "scan.h"
#include "approximate.h"
#include "encoding.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

struct directive {
  int conversion;
  /* The argument's, counted from 1, or zero for the next one. */
  int position;
  /* Negative if there is none. */
  int width;
  int integer_size, float_size;
  bool is_skipped, is_long, allocates, is_negated;
  /* Where the members of a set start and end in the format. */
  size_t set_start, set_end;
};

struct format {
  const void *text;
  bool is_wide;
  size_t place;
};

static int character_at(const struct format *format, size_t place) {
  return format->is_wide ? ((const wchar_t *)format->text)[place]
                         : ((const unsigned char *)format->text)[place];
}

static int current(const struct format *format) { return character_at(format, format->place); }

static bool skip(struct format *format, int wanted) {
  bool is_there = fork_on(current(format) == wanted);
  format->place += is_there;
  return is_there;
}

/* Gives zero for a number that is too large, as for none. */
static int read_number(struct format *format) {
  long long number = 0;
  for (; IS_DIGIT(current(format)); format->place++)
    number = number > INT_MAX ? number : 10 * number + current(format) - '0';
  return number > INT_MAX ? 0 : number;
}

static void read_length(struct format *format, enum dialect dialect, struct directive *directive) {
  int size = 0;
  if (skip(format, 'h')) {
    directive->integer_size = skip(format, 'h') ? 1 : 2;
  } else if (skip(format, 'l')) {
    size = skip(format, 'l') ? -1 : (int)sizeof(long);
  } else if (skip(format, 'L') || skip(format, 'q')) {
    size = -1;
  } else if (skip(format, 'm')) {
    directive->allocates = true;
    size = skip(format, 'l') ? sizeof(long) : 0;
  } else if (skip(format, 'j')) {
    size = sizeof(long) == sizeof(long long) ? (int)sizeof(long) : -1;
  } else if (skip(format, 'z') || skip(format, 't')) {
    size = sizeof(size_t) > sizeof(int) ? sizeof(size_t) : 0;
  } else if (dialect == GNU && current(format) == 'a') {
    int after = character_at(format, format->place + 1);
    directive->allocates = fork_on((after == 's') | (after == 'S') | (after == '['));
    format->place += directive->allocates;
  }
  /* A negative size stands for the longest types. */
  if (size) {
    directive->is_long = true;
    directive->integer_size = size < 0 ? (int)sizeof(long long) : size;
    directive->float_size = size < 0 ? sizeof(long double) : sizeof(double);
  }
}

static void read_directive(struct format *format, enum dialect dialect,
                           struct directive *directive) {
  *directive = (struct directive){.integer_size = sizeof(int), .float_size = sizeof(float)};
  size_t start = format->place;
  directive->position = read_number(format);
  if (start == format->place || !skip(format, '$')) {
    directive->position = 0;
    format->place = start;
  }
  /* No locale here groups digits or has others. */
  do
    while (skip(format, '*'))
      directive->is_skipped = true;
  while (skip(format, '\'') || skip(format, 'I'));
  directive->width = read_number(format) ?: -1;
  read_length(format, dialect, directive);
  if ((directive->conversion = current(format)))
    format->place++;
  directive->is_long |= (directive->conversion == 'S') | (directive->conversion == 'C');
}

static bool read_set(struct format *format, struct directive *directive) {
  directive->is_negated = skip(format, '^');
  directive->set_start = format->place;
  skip(format, ']');
  while ((current(format) != ']') & (current(format) != '\0'))
    format->place++;
  directive->set_end = format->place;
  return skip(format, ']');
}

static bool is_in_set(const struct format *format, const struct directive *directive, int c) {
  bool is_found = false;
  for (size_t place = directive->set_start; place < directive->set_end; place++) {
    unsigned first = character_at(format, place), last = first;
    if (first == '-' && place != directive->set_start && place + 1 != directive->set_end) {
      unsigned before = character_at(format, place - 1), after = character_at(format, place + 1);
      if (before <= after)
        first = before, last = after;
    }
    is_found |= IS_BETWEEN(c, first, last);
  }
  return is_found != directive->is_negated;
}

static bool is_space(const struct scanner *scanner, int c) {
  return scanner->is_wide_space ? scanner->is_wide_space(c) != 0 : IS_SPACE(c);
}

static void skip_spaces(struct scanner *scanner) {
  while (is_space(scanner, peek(scanner)))
    pass(scanner);
}

/* The destination of a text. One that the scanner allocates grows with it. */
struct text {
  char *bytes;
  size_t length;
  bool is_allocated;
};

static void append(struct text *text, const void *bytes, size_t count) {
  if (text->is_allocated && !(text->bytes = realloc(text->bytes, text->length + count)))
    __klee_unsupported("running out of memory in scanf");
  if (text->bytes && count == 1)
    text->bytes[text->length] = *(const char *)bytes;
  else if (text->bytes)
    memcpy(text->bytes + text->length, bytes, count);
  text->length += count;
}

/* Takes the character that starts with `c`, and stores it in the width that is asked for. */
static void take_character(struct scanner *scanner, int c, struct text *text, bool is_to_wide) {
  pass(scanner);
  bool is_from_wide = scanner->is_wide_space;
  if (is_from_wide == is_to_wide || fork_on((unsigned)c < 0x80))
    return append(text, &c, is_to_wide ? sizeof(wchar_t) : 1);
  alignas(wchar_t) char bytes[LONGEST_CHARACTER];
  size_t length;
  if (is_from_wide) {
    length = wcrtomb(bytes, c, NULL);
  } else {
    mbstate_t state = {0};
    while ((length = mbrtowc((wchar_t *)bytes, &(char){c}, 1, &state)) == (size_t)-2 &&
           (c = peek(scanner)) != EOF)
      pass(scanner);
  }
  if (length > LONGEST_CHARACTER || !length) {
    __klee_approximate("scanning what is no character of the locale");
    memcpy(bytes, L"?", sizeof(wchar_t));
    length = 1;
  }
  append(text, bytes, is_to_wide ? sizeof(wchar_t) : length);
}

static bool scan_text(struct scanner *scanner, const struct format *format,
                      const struct directive *directive, void *destination) {
  int conversion = TO_LOWER(directive->conversion);
  bool allocates = destination && directive->allocates;
  struct text text = {allocates ? NULL : destination, 0, allocates};
  for (int width = conversion == 'c' && directive->width < 0 ? 1 : directive->width; width;
       width -= width > 0) {
    int c = peek(scanner);
    bool belongs = conversion == 'c'   ? true
                   : conversion == 's' ? !is_space(scanner, c)
                                       : is_in_set(format, directive, c);
    if (!fork_on(belongs & (c != EOF)))
      break;
    if (conversion == '[' && directive->is_long && !format->is_wide && fork_on(c > 0x7f))
      __klee_approximate("scanning a set of multibyte characters");
    take_character(scanner, c, &text, directive->is_long);
  }
  if (text.length && conversion != 'c')
    append(&text, L"", directive->is_long ? sizeof(wchar_t) : 1);
  if (allocates)
    *(char **)destination = text.bytes;
  return text.length;
}

static void store_integer(void *destination, int size, unsigned long long value) {
  if (!destination)
    return;
  if (size == sizeof(int))
    *(int *)destination = value;
  else
    memcpy(destination, &value, size);
}

static bool match(struct scanner *scanner, int wanted) {
  if (!fork_on(peek(scanner) == wanted))
    return false;
  pass(scanner);
  return true;
}

/* Returns whether the input matched. `destination` is null if the directive assigns nothing. */
static bool convert(struct scanner *scanner, const struct format *format,
                    const struct directive *directive, void *destination) {
  switch (directive->conversion) {
  case '%':
    return match(scanner, '%');
  case 'n':
    store_integer(destination, directive->integer_size, scanner->count);
    return true;
  case 'c':
  case 'C':
  case 's':
  case 'S':
  case '[':
    return scan_text(scanner, format, directive, destination);
  case 'b':
  case 'd':
  case 'i':
  case 'o':
  case 'p':
  case 'u':
  case 'x':
  case 'X':;
    int size = directive->conversion == 'p' ? (int)sizeof(void *) : directive->integer_size;
    unsigned long long value;
    if (!__klee_scan_integer(scanner, directive->conversion, directive->width, size, &value))
      return false;
    store_integer(destination, size, value);
    return true;
  default:;
    long double unwanted;
    return __klee_scan_float(scanner, directive->width, directive->float_size,
                             destination ?: &unwanted);
  }
}

static void *argument_at(int position, va_list first) {
  va_list rest;
  va_copy(rest, first);
  void *argument = NULL;
  while (position--)
    argument = va_arg(rest, void *);
  va_end(rest);
  return argument;
}

static bool is_one_of(int c, const char *letters) {
  bool is_found = false;
  while (*letters)
    is_found |= c == *letters++;
  return fork_on(is_found);
}

/* Returns whether the directive assigned, or -1 if it failed. Then `*start` is the count of
 * characters at which it began to need input, or -1 if the format is at fault. */
static int run_directive(struct scanner *scanner, struct format *format, va_list first,
                         va_list *rest, size_t *start) {
  struct directive directive;
  read_directive(format, scanner->dialect, &directive);
  int conversion = directive.conversion;
  *start = -1;
  if (conversion && !is_one_of(conversion, "[cCn"))
    skip_spaces(scanner);
  bool is_known = is_one_of(conversion, "dsc[uxfn%XiopSCaAeEFgG") ||
                  (conversion == 'b' && scanner->dialect == C23);
  if (!is_known || (conversion == '[' && !read_set(format, &directive)))
    return -1;
  void *destination = NULL;
  if (!directive.is_skipped && conversion != '%') {
    destination =
        directive.position ? argument_at(directive.position, first) : va_arg(*rest, void *);
    if (!destination && is_one_of(conversion, "cCsS["))
      return -1;
    /* The store faults, as it would natively. */
    destination = destination ?: (void *)1;
  }
  *start = scanner->count;
  if (!convert(scanner, format, &directive, destination))
    return -1;
  return destination && conversion != 'n';
}

/* When glibc meets the end of the input again, it forgets that the last number was out of range. */
static void restore_errno(struct scanner *scanner, int earlier) {
  int error = errno;
  if (!is_surely_zero((error == ERANGE) & (earlier != ERANGE)))
    errno = ((error == ERANGE) & (peek(scanner) == EOF)) ? earlier : error;
}

int __klee_scan(struct scanner *scanner, const void *text, va_list arguments) {
  struct format format = {text, scanner->is_wide_space};
  va_list rest;
  va_copy(rest, arguments);
  int assigned = 0, earlier_error = errno;
  for (int c; (c = current(&format));) {
    format.place++;
    size_t before = scanner->count, start = before;
    int result = 0, error = errno;
    bool is_blank = fork_on(is_space(scanner, c));
    if (is_blank)
      skip_spaces(scanner);
    else if (c == '%')
      result = run_directive(scanner, &format, arguments, &rest, &start);
    else if (!match(scanner, c))
      result = -1;
    if (scanner->count != before)
      earlier_error = error;
    else if (is_blank || (result < 0 && start == before))
      restore_errno(scanner, earlier_error);
    if (result < 0) {
      if (!assigned && start == scanner->count)
        assigned = peek(scanner) == EOF ? EOF : 0;
      break;
    }
    assigned += result;
  }
  va_end(rest);
  return assigned;
}
