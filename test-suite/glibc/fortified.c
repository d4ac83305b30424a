/* What _FORTIFY_SOURCE makes of calls, with destinations that are just large enough. */
#include "case.h"
#include <stdarg.h>

/* Declares the fortified form without a prototype, and calls it. */
#define CHECKED(name, ...)                                                                         \
  ({                                                                                               \
    extern long __##name##_chk();                                                                  \
    __##name##_chk(__VA_ARGS__);                                                                   \
  })
#define WRITING(name, show, ...)                                                                   \
  CASE(#name, char *to = strcpy(room(), "ab");                                                     \
       say_text(text), NUMBER(count), show(CHECKED(name, __VA_ARGS__)), say_bytes(to, 40))
#define WIDE_WRITING(name, show, ...)                                                              \
  CASE(#name, wchar_t *to = wcscpy(room(), L"ab");                                                 \
       say_text(text), NUMBER(count), show(CHECKED(name, __VA_ARGS__)), say_bytes(to, 40))
#define POINTER(call) OFFSET((void *)call, to)
#define INT(call) NUMBER((int)call)
#define NOTHING(call) (void)call

static void lists(FILE *stream, FILE *wide_stream, const char *text, size_t count, ...) {
  va_list list;
  char *block;
#define WITH_LIST(run)                                                                             \
  va_start(list, count);                                                                           \
  run;                                                                                             \
  va_end(list)
  WITH_LIST(WRITING(vsprintf, INT, to, 1, strlen(text) + 1, "%s", list));
  WITH_LIST(WRITING(vsnprintf, INT, to, count, 1, count, "%s", list));
  WITH_LIST(WIDE_WRITING(vswprintf, INT, to, (size_t)20, 1, (size_t)20, L"%s", list));
  WITH_LIST(
      CASE("vasprintf", INT(CHECKED(vasprintf, &block, 1, "%s", list)), TEXT(block), free(block)));
  WITH_LIST(CASE("vprintf", INT(CHECKED(vprintf, 1, "%s", list))));
  WITH_LIST(CASE("vfprintf", INT(CHECKED(vfprintf, stream, 1, "%s", list))));
  WITH_LIST(CASE("vdprintf", INT(CHECKED(vdprintf, fileno(stream), 1, "%s", list))));
  WITH_LIST(CASE("vfwprintf", INT(CHECKED(vfwprintf, wide_stream, 1, L"%s", list))));
}

static void streams(const char *text, size_t count) {
  FILE *stream = fopen("bytes", "w+"), *wide_stream = fopen("wide", "w+"), *output = stdout;
  lists(stream, wide_stream, text, count, text);
  CASE("printf", INT(CHECKED(printf, 1, "%s", text)),
       INT(CHECKED(fprintf, stream, 1, "%s\n", text)),
       INT(CHECKED(dprintf, fileno(stream), 1, "%s", text)),
       INT(CHECKED(fwprintf, wide_stream, 1, L"%s", text)));
  stdout = wide_stream;
  int printed = CHECKED(wprintf, 1, L"%s", text);
  stdout = output;
  CASE("wprintf", NUMBER(printed));
  rewind(stream), rewind(wide_stream);
  WRITING(fgets, POINTER, to, count + 2, (int)count + 2, stream);
  WRITING(fgets_unlocked, POINTER, to, count + 2, (int)count + 2, stream);
  WRITING(fread, NUMBER, to, count, (size_t)1, count, stream);
  WRITING(fread_unlocked, NUMBER, to, count, (size_t)1, count, stream);
  WIDE_WRITING(fgetws, POINTER, to, count + 2, (int)count + 2, wide_stream);
  fclose(stream), fclose(wide_stream);
}

static void run(void) {
  REPEAT(10) {
    const char *text = joined("a|b|cd", 3), *rest = text;
    const wchar_t *wide = widened(text), *wide_rest = wide;
    size_t count = below(7), size = strlen(text) + 1;
    char *block;
    WRITING(memcpy, POINTER, to, text, count, count);
    WRITING(mempcpy, POINTER, to, text, count, count);
    WRITING(memmove, POINTER, to, to + 1, count, count);
    WRITING(memset, POINTER, to, 'x', count, count);
    WRITING(explicit_bzero, NOTHING, to, count, count);
    WRITING(strcpy, POINTER, to, text, size);
    WRITING(stpcpy, POINTER, to, text, size);
    WRITING(strcat, POINTER, to, text, size + 2);
    WRITING(strncpy, POINTER, to, text, count, count);
    WRITING(stpncpy, POINTER, to, text, count, count);
    WRITING(strncat, POINTER, to, text, count, strnlen(text, count) + 3);
    WRITING(sprintf, INT, to, 1, size, "%s", text);
    WRITING(snprintf, INT, to, count, 1, count, "%s", text);
    CASE("asprintf", INT(CHECKED(asprintf, &block, 1, "%s", text)), TEXT(block), free(block));
    WRITING(wcstombs, NUMBER, to, wide, count, count);
    WRITING(wcsrtombs, NUMBER, to, &wide_rest, count, NULL, count);
    WRITING(wcrtomb, NUMBER, to, *wide, NULL, MB_CUR_MAX);
    WRITING(wctomb, INT, to, *wide, MB_CUR_MAX);
    WIDE_WRITING(wmemcpy, POINTER, to, wide, count, count);
    WIDE_WRITING(wmemmove, POINTER, to, to + 1, count, count);
    WIDE_WRITING(wmemset, POINTER, to, L'x', count, count);
    WIDE_WRITING(wcscpy, POINTER, to, wide, size);
    WIDE_WRITING(wcpcpy, POINTER, to, wide, size);
    WIDE_WRITING(wcscat, POINTER, to, wide, size + 2);
    WIDE_WRITING(wcsncpy, POINTER, to, wide, count, count);
    WIDE_WRITING(wcpncpy, POINTER, to, wide, count, count);
    WIDE_WRITING(wcsncat, POINTER, to, wide, count, strnlen(text, count) + 3);
    WIDE_WRITING(swprintf, INT, to, size, 1, size, L"%s", text);
    WIDE_WRITING(mbstowcs, NUMBER, to, text, count, count);
    WIDE_WRITING(mbsrtowcs, NUMBER, to, &rest, count, NULL, count);
    streams(text, count);
  }
}
