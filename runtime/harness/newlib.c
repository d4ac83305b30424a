/* What newlib's headers expect of the library, and its printf. It is compiled for the firmware's own
 * target, since variadic calls differ. The rest comes from the small C library.
 *
 * Each definition is weak, so that the firmware's own wins. */
#include <klee/klee.h>
#include <stdarg.h>

#define WEAK __attribute__((weak))

void __klee_print(int output, const void *bytes, size_t count);
int __klee_result_is_used(void);
_Noreturn void __klee_unsupported(const char *feature);
size_t strlen(const char *text);
size_t strnlen(const char *text, size_t most);

/* assert, errno and the streams */

WEAK _Noreturn void __assert_func(const char *file, int line, const char *function, const char *expression) {
  klee_assert_fail(expression, file, line, function);
}

int *__errno_location(void);
WEAK int *__errno(void) { return __errno_location(); }

/* The start of newlib's struct _reent, and room for the flags that its macros read from a FILE. */
static _Alignas(8) char files[3][192];
static struct { int error; void *input, *output, *error_output; } reent = {0, files[0], files[1], files[2]};
WEAK void *_impure_ptr = &reent;
WEAK void *__getreent(void) { return &reent; }

/* ctype: the classes of EOF and then of each character */

enum { UPPER = 1, LOWER = 2, DIGIT = 4, SPACE = 8, PUNCTUATION = 16, CONTROL = 32, HEX = 64, BLANK = 128 };
#define RANGE(first, last) [1 + (first) ... 1 + (last)]
WEAK const char _ctype_[257] = {
    RANGE(0, 31) = CONTROL,        RANGE(127, 127) = CONTROL,     RANGE('\t', '\r') = CONTROL | SPACE,
    RANGE(' ', ' ') = SPACE | BLANK, RANGE('!', '~') = PUNCTUATION, RANGE('0', '9') = DIGIT,
    RANGE('A', 'Z') = UPPER,       RANGE('A', 'F') = UPPER | HEX, RANGE('a', 'z') = LOWER,
    RANGE('a', 'f') = LOWER | HEX,
};
WEAK const char *__ctype_ptr__ = _ctype_;
WEAK const char *__locale_ctype_ptr(void) { return _ctype_; }

WEAK int abs(int value) { return value < 0 ? -(unsigned)value : value; }
WEAK long labs(long value) { return value < 0 ? -(unsigned long)value : value; }

/* printf */

/* Where text goes: to the console with this number, or else to a buffer. */
struct sink {
  int console;
  char *buffer;
  size_t room, length;
};

struct field {
  _Bool is_left, has_zeros, is_alternate;
  char sign;
  int width, precision;
};

static void put(struct sink *sink, const char *bytes, size_t count) {
  if (sink->console) __klee_print(sink->console, bytes, count);
  for (size_t index = 0; index < count && sink->length + index + 1 < sink->room; index++)
    sink->buffer[sink->length + index] = bytes[index];
  sink->length += count;
}

static void repeat(struct sink *sink, char byte, int times) {
  for (; times > 0; times--) put(sink, &byte, 1);
}

static void put_field(struct sink *sink, struct field field, const char *prefix, int zeros, const char *text, size_t length) {
  int padding = field.width - (int)(strlen(prefix) + zeros + length);
  if (field.has_zeros && !field.is_left && padding > 0) zeros += padding, padding = 0;
  if (!field.is_left) repeat(sink, ' ', padding);
  put(sink, prefix, strlen(prefix));
  repeat(sink, '0', zeros);
  put(sink, text, length);
  if (field.is_left) repeat(sink, ' ', padding);
}

static void put_number(struct sink *sink, struct field field, char conversion, unsigned long long value) {
  /* What nobody can read back need not fork for each digit. */
  if (sink->console && !__klee_result_is_used()) value = klee_get_value_i64(value);
  _Bool is_signed = conversion == 'd' || conversion == 'i', is_upper = conversion == 'X';
  unsigned base = conversion == 'o' ? 8 : is_signed || conversion == 'u' ? 10 : 16;
  char digits[24], prefix[3] = {is_signed ? field.sign : 0};
  if (is_signed && (long long)value < 0) prefix[0] = '-', value = -value;
  if (conversion == 'p' || (field.is_alternate && base == 16 && value)) prefix[0] = '0', prefix[1] = is_upper ? 'X' : 'x';
  int length = 0;
  for (; value; value /= base) digits[sizeof digits - ++length] = (is_upper ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
  int zeros = (field.precision < 0 ? 1 : field.precision) - length;
  if (zeros <= 0) zeros = field.is_alternate && base == 8;
  field.has_zeros &= field.precision < 0;
  put_field(sink, field, prefix, zeros, digits + sizeof digits - length, length);
}

static int read_count(const char **format, va_list *arguments) {
  if (**format == '*') return ++*format, va_arg(*arguments, int);
  int count = 0;
  for (; **format >= '0' && **format <= '9'; ++*format) count = 10 * count + (**format - '0');
  return count;
}

static struct field read_field(const char **format, va_list *arguments) {
  struct field field = {.precision = -1};
  for (;; ++*format) {
    char flag = **format;
    if (flag == '-') field.is_left = 1;
    else if (flag == '0') field.has_zeros = 1;
    else if (flag == '#') field.is_alternate = 1;
    else if (flag == '+' || flag == ' ') field.sign = field.sign == '+' ? '+' : flag;
    else break;
  }
  field.width = read_count(format, arguments);
  if (field.width < 0) field.is_left = 1, field.width = -field.width;
  if (**format == '.') ++*format, field.precision = read_count(format, arguments);
  return field;
}

/* The bytes of the integer that a conversion's modifiers ask for. */
static size_t read_size(const char **format) {
  char first = **format;
  if (first != 'h' && first != 'l' && first != 'j' && first != 'z' && first != 't') return sizeof(int);
  if (*++*format == first) return ++*format, first == 'h' ? 1 : sizeof(long long);
  return first == 'h' ? 2 : first == 'j' ? sizeof(long long) : sizeof(long);
}

size_t __klee_format_float(const int field[4], const void *value, size_t size, size_t offset, char *buffer, size_t room);
void __klee_print_float(int output, const int field[4], const void *value, size_t size);

static void put_float(struct sink *sink, struct field field, char conversion, double value) {
  int flags = field.is_left | (field.sign == '+') << 1 | (field.sign == ' ') << 2 | field.is_alternate << 3 | field.has_zeros << 4;
  int described[4] = {conversion, flags, field.width, field.precision};
  if (sink->console) __klee_print_float(sink->console, described, &value, sizeof value);
  if (sink->console && !__klee_result_is_used()) return;
  size_t room = sink->length + 1 < sink->room ? sink->room - sink->length - 1 : 0;
  sink->length += __klee_format_float(described, &value, sizeof value, 0, room ? sink->buffer + sink->length : NULL, room);
}

static void convert(struct sink *sink, const char **format, va_list *arguments) {
  struct field field = read_field(format, arguments);
  size_t size = read_size(format);
  char conversion = *(*format)++;
  switch (conversion) {
  case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': {
    unsigned long long value = size == 8 ? va_arg(*arguments, unsigned long long) : va_arg(*arguments, unsigned);
    int unused = 64 - 8 * size;
    value <<= unused;
    return put_number(sink, field, conversion, conversion == 'd' || conversion == 'i' ? (long long)value >> unused : value >> unused);
  }
  case 'p': return put_number(sink, field, conversion, (uintptr_t)va_arg(*arguments, void *));
  case 'f': case 'F': case 'e': case 'E': case 'g': case 'G': case 'a': case 'A':
    return put_float(sink, field, conversion, va_arg(*arguments, double));
  case '%': return put(sink, "%", 1);
  case 'c': return put_field(sink, field, "", 0, &(char){va_arg(*arguments, int)}, 1);
  case 's': {
    const char *text = va_arg(*arguments, const char *);
    if (!text) text = "(null)";
    return put_field(sink, field, "", 0, text, field.precision < 0 ? strlen(text) : strnlen(text, field.precision));
  }
  default: __klee_unsupported("this conversion of printf in firmware");
  }
}

static int format_to(struct sink sink, const char *format, va_list given) {
  va_list arguments;
  va_copy(arguments, given);
  while (*format) {
    size_t plain = 0;
    while (format[plain] && format[plain] != '%') plain++;
    put(&sink, format, plain);
    format += plain;
    if (*format) format++, convert(&sink, &format, &arguments);
  }
  va_end(arguments);
  if (sink.room) sink.buffer[sink.length < sink.room ? sink.length : sink.room - 1] = 0;
  return sink.length;
}

static int console_of(const void *file) {
  if (file != files[1] && file != files[2]) __klee_unsupported("files in firmware");
  return file == files[1] ? 1 : 2;
}

#define UNPACK(...) __VA_ARGS__
/* Defines a function of the printf family, and its form that takes a va_list. */
#define PRINTF(name, parameters, ...)                                           \
  WEAK int v##name(UNPACK parameters, va_list arguments) {                      \
    return format_to((struct sink){__VA_ARGS__}, format, arguments);            \
  }                                                                             \
  WEAK int name(UNPACK parameters, ...) {                                       \
    va_list arguments;                                                          \
    va_start(arguments, format);                                                \
    int length = format_to((struct sink){__VA_ARGS__}, format, arguments);      \
    va_end(arguments);                                                          \
    return length;                                                              \
  }

PRINTF(printf, (const char *format), 1)
PRINTF(iprintf, (const char *format), 1)
PRINTF(fprintf, (void *file, const char *format), console_of(file))
PRINTF(fiprintf, (void *file, const char *format), console_of(file))
PRINTF(sprintf, (char *buffer, const char *format), 0, buffer, SIZE_MAX)
PRINTF(siprintf, (char *buffer, const char *format), 0, buffer, SIZE_MAX)
PRINTF(snprintf, (char *buffer, size_t room, const char *format), 0, buffer, room)
PRINTF(sniprintf, (char *buffer, size_t room, const char *format), 0, buffer, room)

static int put_character(int console, unsigned char character) {
  __klee_print(console, &character, 1);
  return character;
}

WEAK int putchar(int character) { return put_character(1, character); }
WEAK int fputc(int character, void *file) { return put_character(console_of(file), character); }
WEAK int putc(int character, void *file) { return put_character(console_of(file), character); }
WEAK int fputs(const char *text, void *file) { return __klee_print(console_of(file), text, strlen(text)), 0; }
WEAK int puts(const char *text) { return __klee_print(1, text, strlen(text)), put_character(1, '\n'); }
WEAK int fflush(void *file) { return (void)file, 0; }

WEAK size_t fwrite(const void *bytes, size_t size, size_t count, void *file) {
  __klee_print(console_of(file), bytes, size * count);
  return size ? count : 0;
}
