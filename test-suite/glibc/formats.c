/* printf and scanf on strings, narrow and wide. */
#include "case.h"
#include <math.h>
#include <stdarg.h>

static int print_list(char *to, size_t size, const char *format, ...) {
  va_list arguments[3];
  va_start(arguments[0], format);
  va_copy(arguments[1], arguments[0]), va_copy(arguments[2], arguments[0]);
  int length = vsnprintf(to, size, format, arguments[0]);
  char *block;
  if (length >= 0 && length < 100 && vasprintf(&block, format, arguments[1]) >= 0) {
    NUMBER(vsprintf(to + 200, format, arguments[2])), NUMBER(strcmp(block, to + 200));
    free(block);
  }
  return length;
}

static int print_wide_list(wchar_t *to, size_t size, const wchar_t *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  return vswprintf(to, size, format, arguments);
}

/* Formats a value, after the two numbers that a directive with stars takes. */
#define PRINT(value)                                                                               \
  do {                                                                                             \
    __auto_type held = value;                                                                      \
    char *to = room();                                                                             \
    CASE("snprintf", say_text(format), SAY("%zu %d %d", size, width, precision), errno = error,    \
         length = stars ? snprintf(to, size, format, width, precision, held)                       \
                        : print_list(to, size, format, held),                                      \
         NUMBER(length),                                                                           \
         say_bytes(to, length < 0    ? 0                                                           \
                       : length < 60 ? length + 2                                                  \
                                     : 60));                                                       \
    wchar_t *wide = room(), *wide_format = widened(format);                                        \
    CASE("swprintf", say_text(format), SAY("%zu %d %d", size, width, precision), errno = error,    \
         length = stars ? swprintf(wide, size, wide_format, width, precision, held)                \
                        : print_wide_list(wide, size, wide_format, held),                          \
         NUMBER(length), say_wide(wide, length < 0 ? 0 : size));                                   \
  } while (0)

static void printing(void) {
  static const char *const sizes[] = {"",  "",  "",  "hh", "h", "l", "ll",
                                      "q", "L", "j", "z",  "Z", "t"};
  char conversion = PICK("ddiuoxXbBcCssSpmeEfFgGaA%y") ?: 'd', *format = room();
  bool stars = !below(5), is_real = strchr("eEfFgGaA", conversion);
  const char *modifier = strchr("diuoxXbB", conversion)                  ? PICK(sizes)
                         : below(3) || !strchr("cseEfFgGaA", conversion) ? ""
                         : is_real                                       ? "L"
                                                                         : "l";
  sprintf(format, "%s%%%s%s%s%s%c%s", joined("a|%%|\xe9", 1), joined("-|+| |#|0|0|'", 3),
          stars ? "*" : joined("1|5|12", 1), stars ? ".*" : joined(".|.0|.1|.3|.8|.20", 1),
          modifier, conversion, joined("z|z|z| |%", 1));
  size_t size = below(4) ? 100 : below(8);
  int width = between(-12, 12), precision = between(-2, 9), error = ONE_OF(0, 2, 41, 999), length;
  long double real = below(4) ? (long double)any_integer() / ONE_OF(1, 2, 7, 1000, 1e18)
                              : PICK(((double[]){0, -0.0, INFINITY, -NAN, 1e-310, 9.9995, 1e30}));
  if (is_real && *modifier)
    PRINT(real);
  else if (is_real)
    PRINT((double)real);
  else if (conversion == 'S' || (conversion == 's' && *modifier))
    PRINT(below(8) ? widened(joined("a|bc|\xe9|\xeb", 4)) : NULL);
  else if (conversion == 's')
    PRINT(below(8) ? joined("a|bc|def|\xc3\xa9", 4) : NULL);
  else if (conversion == 'p')
    PRINT((void *)(intptr_t)(below(4) ? any_integer() : 0));
  else if (strchr("cC", conversion))
    PRINT((int)ONE_OF('a', 'z', 0, 0xe9, 0x20ac));
  else if (strpbrk(modifier, "qLj") || !strcmp(modifier, "ll"))
    PRINT(any_integer());
  else
    PRINT((long)any_integer());
}

static void printing_by_position(void) {
  const char *format = joined("%1$d|%2$s|%3$.2f|%1$*4$d|%2$.*4$s|%%| ", 3);
  char *whole = strcat(strcpy(room(), "%4$d%3$g%2$s%1$x%5$hhn"), format), *to = room(), *block;
  char count = 0;
  CASE("sprintf", say_text(whole), NUMBER(sprintf(to, whole, 42, "text", 2.5, 3, &count)), TEXT(to),
       NUMBER(count), NUMBER(asprintf(&block, whole, 42, "text", 2.5, 3, &count)), TEXT(block),
       free(block));
}

/* The name that C89 programs use, for which "%as" allocates. */
int old_sscanf(const char *, const char *, ...) __asm__("sscanf");

static int scan_list(bool is_wide, const void *text, const void *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  return is_wide ? vswscanf(text, format, arguments) : vsscanf(text, format, arguments);
}

#define TARGETS to, to + 128, to + 256, to + 384
#define SCAN(name, call)                                                                           \
  CASE(name, char *to = room(); say_text(text), say_text(format), NUMBER(call), say_results(to))

static void say_results(char *to) {
  for (int index = 0; index < 4; index++, to += 128) {
    /* A long double has padding after ten bytes. */
    memset(to + 10, '~', 6);
    size_t size = 64;
    while (size && to[size - 1] == '~')
      size--;
    say_bytes(to, size);
  }
}

static void scanning(void) {
  static const char *const conversions[] = {
      "d",      "d",     "i",     "u",      "o",       "x",      "X",  "hhd",   "hu",
      "ld",     "lli",   "qd",    "Lu",     "jd",      "zu",     "tx", "p",     "f",
      "f",      "lf",    "Lg",    "e",      "a",       "s",      "s",  "c",     "ls",
      "lc",     "S",     "C",     "n",      "hhn",     "%",      "y",  "[a-f]", "[^ ,]",
      "[]0-9]", "[^]-]", "[z-a]", "[0-9-]", "[a-c-e]", "l[a-z]", "[a"};
  char *format = strcpy(room(), "");
  for (int count = between(1, 3); count; count--)
    sprintf(strchr(format, '\0'), "%s%%%s%s%s", below(3) ? "" : joined(" | |,|a|-", 2),
            below(5) ? "" : joined("*|*|'", 1), below(3) ? "" : joined("1|2|3|4|5|0", 1),
            PICK(conversions));
  strcat(format, below(9) ? "%n" : "%");
  const char *text =
      joined(" | |\n|,|-|+|0|0|0x|1|12|9|.|.5|e|e+|p|a|f|z|]|%|inf|inity|nan|(nil)|(|"
             "99999999999|\xc3\xa9|\xec",
             5);
  text = strlen(text) < 28 ? text : "";
  SCAN("sscanf",
       below(2) ? sscanf(text, format, TARGETS) : scan_list(false, text, format, TARGETS));
  const wchar_t *wide = widened(text), *wide_format = widened(format);
  SCAN("swscanf", below(2) ? swscanf(wide, wide_format, TARGETS)
                           : scan_list(true, wide, wide_format, TARGETS));
  FILE *stream = fmemopen((char *)text, strlen(text), "r");
  SCAN("fscanf", ({
         int count = fscanf(stream, format, TARGETS);
         SAY("%ld %d", ftell(stream), feof(stream));
         count;
       }));
  fclose(stream);
}

static void scanning_into_blocks(void) {
  static const char *const formats[] = {"%ms %ms", "%2$ms %1$m[a-c]", "%m[^,],%3ms", "%as %a[b]"};
  const char *text = joined("a|b|c| | |,", 6), *format = PICK(formats);
  char *first = NULL, *second = NULL;
  CASE("sscanf", say_text(text), say_text(format),
       NUMBER(old_sscanf(text, format, &first, &second)), TEXT(first), TEXT(second));
  free(first), free(second);
}

static void run_in_locale(void) {
  REPEAT(300) printing(), scanning();
  REPEAT(15) printing_by_position(), scanning_into_blocks();
}

static void run(void) { in_each_locale(run_in_locale); }
