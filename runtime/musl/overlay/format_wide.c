/* wprintf and its kin, on top of printf's conversions. */
#include "format.h"
#include "musl/glibc/approximate.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

struct wide_sink {
  struct sink sink;
  const wchar_t *format;
  const char *narrow_format;
  /* The text goes to the stream if there is one, and otherwise to the buffer. */
  FILE *stream;
  wchar_t *buffer;
  size_t room, stored;
  bool has_failed;
};

static void put(struct wide_sink *wide, wchar_t c) {
  if (wide->stream)
    wide->has_failed |= fputwc(c, wide->stream) == WEOF;
  else if (wide->stored < wide->room)
    wide->buffer[wide->stored++] = c;
  else
    wide->has_failed = true;
}

static void store(struct sink *sink, const char *bytes, size_t count) {
  while (count--)
    put((struct wide_sink *)sink, *bytes++);
}

static void put_characters(struct sink *sink, const wchar_t *text, size_t count) {
  for (sink->length += count; count; count--)
    put((struct wide_sink *)sink, *text++);
}

static void put_literal(struct sink *sink, const char *start, size_t count) {
  const struct wide_sink *wide = (struct wide_sink *)sink;
  put_characters(sink, wide->format + (start - wide->narrow_format), count);
}

static void put_padded(struct sink *sink, const struct klee_field *field, const wchar_t *text,
                       size_t length) {
  size_t padding = (size_t)field->width > length ? field->width - length : 0;
  __klee_sink_repeat(sink, ' ', field->flags & FIELD_LEFT ? 0 : padding);
  put_characters(sink, text, length);
  __klee_sink_repeat(sink, ' ', field->flags & FIELD_LEFT ? padding : 0);
}

static bool put_text(struct sink *sink, const struct directive *directive,
                     const union argument *value) {
  const struct klee_field *field = &directive->field;
  bool is_wide = directive->is_wide || field->conversion < 'a';
  size_t limit = field->precision < 0 ? SIZE_MAX : (size_t)field->precision;
  if ((field->conversion | 0x20) == 'c') {
    wchar_t c = is_wide ? (wint_t)value->integer : btowc((unsigned char)value->integer);
    if (c == (wchar_t)WEOF)
      __klee_approximate("printing what is no character as a wide one");
    put_padded(sink, field, &c, 1);
  } else if (!value->pointer) {
    put_padded(sink, field, L"(null)", limit < 6 ? 0 : 6);
  } else if (is_wide) {
    put_padded(sink, field, value->pointer, wcsnlen(value->pointer, limit));
  } else {
    const char *bytes = value->pointer;
    size_t room = strnlen(bytes, limit);
    wchar_t text[room + 1];
    size_t length = mbsrtowcs(text, &bytes, room, &(mbstate_t){0});
    if (length == (size_t)-1)
      return false;
    put_padded(sink, field, text, length);
  }
  return true;
}

static int print(struct wide_sink *wide, const wchar_t *format, va_list arguments) {
  static const struct wide_printing printing = {put_literal, put_text};
  size_t length = wcslen(format);
  char narrow[length + 1];
  for (size_t index = 0; index <= length; index++)
    narrow[index] = (unsigned)format[index] < NOT_ASCII ? format[index] : NOT_ASCII;
  wide->sink = (struct sink){KLEE_OUTPUT_STORED, store, 0, &printing};
  wide->format = format;
  wide->narrow_format = narrow;
  int count = __klee_format(&wide->sink, narrow, arguments);
  return wide->has_failed ? -1 : count;
}

int vfwprintf(FILE *stream, const wchar_t *format, va_list arguments) {
  if (fwide(stream, 1) < 0)
    return -1;
  flockfile(stream);
  int count = print(&(struct wide_sink){.stream = stream}, format, arguments);
  funlockfile(stream);
  return count;
}

int vswprintf(wchar_t *buffer, size_t size, const wchar_t *format, va_list arguments) {
  if (!size)
    return -1;
  *buffer = L'\0';
  struct wide_sink wide = {.buffer = buffer, .room = size - 1};
  int count = print(&wide, format, arguments);
  /* Text that is cut short gets no terminator. */
  if (!wide.has_failed)
    buffer[wide.stored] = L'\0';
  return count;
}
