/* strftime with GNU's flags, widths and conversions, around musl's text for each conversion. */
#include <time.h>

#define strftime __musl_strftime
#define strftime_l __musl_strftime_l
#include <time/strftime.c>
#undef strftime
#undef strftime_l

#include "libc/characters.h"
#include <stdbool.h>

struct time_directive {
  /* '_', '-', '0' or none. */
  char padding, conversion;
  bool is_upper_case, swaps_case;
  size_t width;
};

struct time_text {
  char *bytes;
  size_t length, size;
};

static void append(struct time_text *text, char byte) {
  if (text->length < text->size)
    text->bytes[text->length++] = byte;
}

static const char *read_directive(const char *format, struct time_directive *directive) {
  for (; *format && strchr("_-0^#", *format); format++)
    if (*format == '^')
      directive->is_upper_case = true;
    else if (*format == '#')
      directive->swaps_case = true;
    else
      directive->padding = *format;
  for (; IS_DIGIT(*format); format++)
    directive->width = directive->width > INT_MAX ? INT_MAX : directive->width * 10 + *format - '0';
  if (*format == 'E' || *format == 'O')
    format++;
  directive->conversion = *format;
  return *format ? format + 1 : format;
}

/* Appends nothing and returns false for a conversion that does not exist. */
static bool append_conversion(struct time_text *text, struct time_directive directive,
                              const struct tm *time, locale_t locale) {
  char letter = directive.conversion, buffer[100];
  char padding = directive.padding ? directive.padding : strchr("ekl", letter) ? '_' : '\0';
  size_t length;
  const char *field = __strftime_fmt_1(&buffer, &length,
                                       letter == 'k'   ? 'H'
                                       : letter == 'l' ? 'I'
                                       : letter == 'P' ? 'p'
                                                       : letter,
                                       time, locale, padding);
  if (!field)
    return false;

  bool is_number = strchr("CdegGHIjklmMSuUVwWyY", letter);
  char filler = padding == '0' || (is_number && !padding) ? '0' : ' ';
  for (size_t filled = length; filled < directive.width && text->length < text->size; filled++)
    append(text, filler);
  bool is_lower = letter == 'P' || (directive.swaps_case && strchr("pZ", letter));
  bool is_upper = directive.is_upper_case || (directive.swaps_case && strchr("aAbBh", letter));
  for (const char *end = field + length; field < end; field++)
    append(text, is_lower ? TO_LOWER(*field) : is_upper ? TO_UPPER(*field) : *field);
  return true;
}

size_t strftime_l(char *buffer, size_t size, const char *format, const struct tm *time,
                  locale_t locale) {
  struct time_text text = {buffer, 0, size};
  while (*format) {
    struct time_directive directive = {0};
    const char *end = *format == '%' ? read_directive(format + 1, &directive) : format + 1;
    if (!directive.conversion || !append_conversion(&text, directive, time, locale))
      while (format < end)
        append(&text, *format++);
    format = end;
  }
  if (text.length == size)
    return 0;
  buffer[text.length] = '\0';
  return text.length;
}

size_t strftime(char *buffer, size_t size, const char *format, const struct tm *time) {
  return strftime_l(buffer, size, format, time, CURRENT_LOCALE);
}
