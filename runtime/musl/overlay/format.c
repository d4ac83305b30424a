/* printf's conversions. Signs, digit counts and padding are worked out without branching. */
#include "format.h"
#include "musl/glibc/approximate.h"
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>

const char *strerrorname_np(int number);

/* musl's MB_LEN_MAX is too small for glibc's UTF-8. */
enum { LONGEST_CHARACTER = 6 };

static size_t shortfall(size_t wanted, size_t present) {
  /* The mask changes nothing, but shows without a query that the text is far too short to overflow.
   */
  size_t mask = klee_is_symbolic(wanted) ? SIZE_MAX : SIZE_MAX >> __builtin_clzl(wanted | 1);
  return (wanted > present ? wanted - present : 0) & mask;
}

static void pad_before(struct sink *sink, const struct klee_field *field, size_t length) {
  size_t padding = shortfall((unsigned)field->width, length);
  __klee_sink_repeat(sink, ' ', field->flags & FIELD_LEFT ? 0 : padding);
}

static void pad_after(struct sink *sink, const struct klee_field *field, size_t length) {
  size_t padding = shortfall((unsigned)field->width, length);
  __klee_sink_repeat(sink, ' ', field->flags & FIELD_LEFT ? padding : 0);
}

static void put_text(struct sink *sink, const struct klee_field *field, const char *text,
                     size_t extent, size_t length) {
  if (is_surely_zero(field->width)) {
    __klee_sink_slice(sink, text, extent, 0, length);
    return;
  }
  pad_before(sink, field, length);
  __klee_sink_slice(sink, text, extent, 0, length);
  pad_after(sink, field, length);
}

static size_t limit_of(const struct klee_field *field) {
  return field->precision < 0 ? SIZE_MAX : (size_t)field->precision;
}

static void put_string(struct sink *sink, const struct klee_field *field, const char *text) {
  if (fork_on(!text))
    text = fork_on(limit_of(field) < sizeof "(null)" - 1) ? "" : "(null)";
  size_t extent, length = __klee_sink_measure(sink, text, limit_of(field), &extent);
  put_text(sink, field, text, extent, length);
}

static bool put_wide_character(struct sink *sink, const struct klee_field *field, wchar_t wide) {
  char bytes[LONGEST_CHARACTER];
  size_t length = wcrtomb(bytes, wide, NULL);
  if (length == (size_t)-1)
    return false;
  put_text(sink, field, bytes, length, length);
  return true;
}

static bool put_wide_string(struct sink *sink, const struct klee_field *field,
                            const wchar_t *text) {
  char bytes[LONGEST_CHARACTER];
  size_t length = 0, characters = 0;
  for (; length < limit_of(field) && text[characters]; characters++) {
    size_t size = wcrtomb(bytes, text[characters], NULL);
    if (size == (size_t)-1)
      return false;
    if (size > limit_of(field) - length)
      break;
    length += size;
  }
  pad_before(sink, field, length);
  for (size_t index = 0; index < characters; index++)
    __klee_sink_write(sink, bytes, wcrtomb(bytes, text[index], NULL));
  pad_after(sink, field, length);
  return true;
}

struct digits {
  /* The last `stored` bytes are set, and the last `count` of those are significant. */
  char bytes[64];
  size_t stored, count;
};

static bool has_digits(uint64_t rest) {
  return !is_surely_zero(rest) || (sizeof(uintptr_t) < sizeof rest && !is_surely_zero(rest >> 32));
}

static void make_digits(struct digits *digits, uint64_t magnitude, uint64_t largest, unsigned base,
                        char letter) {
  size_t stored = 0, count = 0;
  uint64_t rest = magnitude;
  for (uint64_t unit = 1; largest && has_digits(rest); largest /= base, unit *= base) {
    unsigned char digit = rest % base;
    digits->bytes[sizeof digits->bytes - ++stored] =
        digit + (((base > 10) & (digit > 9)) ? letter - 10 : '0');
    count += magnitude >= unit;
    rest /= base;
  }
  digits->stored = stored;
  digits->count = count;
}

static void put_integer(struct sink *sink, const struct directive *directive, uint64_t bits,
                        unsigned base, bool is_signed) {
  const struct klee_field *field = &directive->field;
  uint64_t largest = UINT64_MAX >> (64 - 8 * directive->size);
  bool is_negative = is_signed & ((bits & largest) > largest / 2);
  uint64_t magnitude = (is_negative ? -bits : bits) & largest;
  bool is_alternate = field->flags & FIELD_ALTERNATE;

  struct digits digits;
  make_digits(&digits, magnitude, largest, base, field->conversion == 'X' ? 'A' : 'a');
  size_t count = __klee_sink_settle(sink, digits.count);

  /* A sign, then the base's prefix; either may be left out. */
  char positive = field->flags & FIELD_PLUS ? '+' : ' ';
  bool is_pointer = field->conversion == 'p', may_have_sign = is_signed | is_pointer;
  char prefix[] = {is_negative ? '-' : positive, '0', is_pointer ? 'x' : field->conversion};
  size_t sign_length = __klee_sink_settle(
      sink, is_negative | (may_have_sign & !!(field->flags & (FIELD_PLUS | FIELD_SPACE))));
  size_t base_length =
      __klee_sink_settle(sink, 2 * (is_alternate & (base == 16 || base == 2) & (count != 0)));
  size_t length = sign_length + base_length + count;

  size_t zeros = shortfall(field->precision < 0 ? 1 : field->precision, count);
  zeros += is_alternate & (base == 8) & !zeros;
  bool fills =
      ((field->flags & (FIELD_ZEROS | FIELD_LEFT)) == FIELD_ZEROS) & (field->precision < 0);
  zeros =
      __klee_sink_settle(sink, zeros + fills * shortfall((unsigned)field->width, length + zeros));

  bool is_padded = !is_surely_zero(field->width);
  if (is_padded)
    pad_before(sink, field, length + zeros);
  if (!is_surely_zero(sign_length + base_length))
    __klee_sink_slice(sink, prefix, sizeof prefix, 1 - sign_length, sign_length + base_length);
  __klee_sink_repeat(sink, '0', zeros);
  __klee_sink_slice(sink, digits.bytes + sizeof digits.bytes - digits.stored, digits.stored,
                    digits.stored - count, count);
  if (is_padded)
    pad_after(sink, field, length + zeros);
}

static void put_pointer(struct sink *sink, struct directive *directive, unsigned long address) {
  if (!address) {
    put_text(sink, &directive->field, "(nil)", 5, 5);
    return;
  }
  directive->size = sizeof address;
  directive->field.flags |= FIELD_ALTERNATE;
  put_integer(sink, directive, address, 16, false);
}

static void put_error(struct sink *sink, struct directive *directive) {
  const char *text =
      directive->field.flags & FIELD_ALTERNATE ? strerrorname_np(errno) : strerror(errno);
  directive->size = sizeof errno;
  if (text)
    put_string(sink, &directive->field, text);
  else
    put_integer(sink, directive, errno, 10, true);
}

static bool stores_length(const char *format) {
  struct directive directive;
  while ((format = strchr(format, '%')) &&
         (format = __klee_parse_directive(format + 1, &directive)))
    if (directive.field.conversion == 'n')
      return true;
  return false;
}

/* The length of a float's text is no simple term, so it is worked out only if it is wanted. */
static void put_float(struct sink *sink, const struct directive *directive,
                      const union argument *value, const char *rest_of_format) {
  size_t size = directive->is_long_double ? 10 : 8;
  if (sink->output != KLEE_OUTPUT_STORED && !__klee_result_is_used() &&
      !stores_length(rest_of_format)) {
    note_open_line(sink);
    if (sink->output != KLEE_OUTPUT_DISCARDED)
      __klee_print_float(sink->output, &directive->field, value, size);
    return;
  }
  char part[1024];
  for (size_t offset = 0;; offset += sizeof part) {
    size_t left =
        __klee_format_float(&directive->field, value, size, offset, part, sizeof part) - offset;
    __klee_sink_write(sink, part, left < sizeof part ? left : sizeof part);
    if (left <= sizeof part)
      return;
  }
}

static void put_decimal(struct sink *sink, int number) {
  put_integer(sink, &(struct directive){.field.precision = -1, .size = sizeof number}, number, 10,
              false);
}

/* glibc prints a directive that it does not know, in a normal form. */
static void put_unknown(struct sink *sink, const struct directive *directive) {
  const struct klee_field *field = &directive->field;
  if (directive->has_locale_flags || directive->width_source != NO_ARGUMENT ||
      (sink->wide && field->conversion == NOT_ASCII))
    __klee_approximate("an unknown directive of printf");
  __klee_sink_write(sink, "%", 1);
  if (field->flags & FIELD_ALTERNATE)
    __klee_sink_write(sink, "#", 1);
  if (field->flags & FIELD_PLUS)
    __klee_sink_write(sink, "+", 1);
  else if (field->flags & FIELD_SPACE)
    __klee_sink_write(sink, " ", 1);
  if (field->flags & FIELD_LEFT)
    __klee_sink_write(sink, "-", 1);
  else if (field->flags & FIELD_ZEROS)
    __klee_sink_write(sink, "0", 1);
  if (field->width)
    put_decimal(sink, field->width);
  if (field->precision >= 0) {
    __klee_sink_write(sink, ".", 1);
    put_decimal(sink, field->precision);
  }
  __klee_sink_write(sink, &(char){field->conversion}, 1);
}

/* False, with errno set, if the value has no text. */
static bool convert(struct sink *sink, struct directive *directive, const union argument *value,
                    const char *rest_of_format) {
  const struct klee_field *field = &directive->field;
  if (sink->wide && strchr("cCsS", field->conversion))
    return sink->wide->put_text(sink, directive, value);
  switch (field->conversion) {
  case 'd':
  case 'i':
    put_integer(sink, directive, value->integer, 10, true);
    return true;
  case 'u':
    put_integer(sink, directive, value->integer, 10, false);
    return true;
  case 'x':
  case 'X':
    put_integer(sink, directive, value->integer, 16, false);
    return true;
  case 'o':
    put_integer(sink, directive, value->integer, 8, false);
    return true;
  case 'b':
  case 'B':
    put_integer(sink, directive, value->integer, 2, false);
    return true;
  case 'p':
    put_pointer(sink, directive, (unsigned long)value->pointer);
    return true;
  case 'c':
    if (!directive->is_wide) {
      put_text(sink, field, &(char){value->integer}, 1, 1);
      return true;
    }
    /* fall through */
  case 'C':
    return put_wide_character(sink, field, value->integer);
  case 's':
  case 'S':
    if (value->pointer && (field->conversion == 'S' || directive->is_wide))
      return put_wide_string(sink, field, value->pointer);
    put_string(sink, field, value->pointer);
    return true;
  case 'm':
    put_error(sink, directive);
    return true;
  case 'a':
  case 'A':
  case 'e':
  case 'E':
  case 'f':
  case 'F':
  case 'g':
  case 'G':
    put_float(sink, directive, value, rest_of_format);
    return true;
  case 'n':
    memcpy(value->pointer, &(uint64_t){sink->length}, directive->size);
    return true;
  case '%':
    __klee_sink_write(sink, "%", 1);
    return true;
  default:
    put_unknown(sink, directive);
    return true;
  }
}

static void fetch(int source, const char *format, va_list *arguments,
                  const struct directive *directive, union argument *value) {
  if (source == NEXT_ARGUMENT)
    __klee_next_argument(arguments, directive, value);
  else
    __klee_argument_at(source, format, arguments, directive, value);
}

static bool put_all(struct sink *sink, const char *format, va_list *arguments) {
  for (const char *cursor = format;;) {
    const char *literal = cursor;
    while ((*cursor != '%') & (*cursor != '\0'))
      cursor++;
    if (sink->wide)
      sink->wide->put_literal(sink, literal, cursor - literal);
    else
      __klee_sink_write(sink, literal, cursor - literal);
    if (!*cursor)
      return true;

    struct directive directive;
    union argument value;
    const char *start = cursor;
    if (!(cursor = __klee_parse_directive(start + 1, &directive))) {
      /* glibc gives up at once only if nothing before was unusual. */
      if (start != strchr(format, '%'))
        __klee_approximate("a printf format with an invalid directive after others");
      return false;
    }
    if (directive.width_source != NO_ARGUMENT) {
      fetch(directive.width_source, format, arguments, NULL, &value);
      int width = value.integer;
      directive.field.flags |= width < 0 ? FIELD_LEFT : 0;
      directive.field.width = width < 0 ? -width : width;
    }
    if (directive.precision_source != NO_ARGUMENT) {
      fetch(directive.precision_source, format, arguments, NULL, &value);
      directive.field.precision = value.integer;
    }
    fetch(directive.value_source, format, arguments, &directive, &value);
    if (!convert(sink, &directive, &value, cursor))
      return false;
  }
}

int __klee_format(struct sink *sink, const char *format, va_list arguments) {
  va_list rest;
  va_copy(rest, arguments);
  bool succeeded = put_all(sink, format, &rest);
  va_end(rest);
  bool is_too_long = sink->length > INT_MAX;
  if (!is_surely_zero(is_too_long)) {
    int previous = errno;
    errno = is_too_long ? EOVERFLOW : previous;
  }
  return (succeeded & !is_too_long) ? (int)sink->length : -1;
}
