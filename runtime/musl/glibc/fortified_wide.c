/* What _FORTIFY_SOURCE makes of the wide-character functions. */
#include "wrappers.h"
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#define COUNTED(type, name, needed)                                                                \
  FORTIFIED(type, name, (wchar_t * to, const wchar_t *from, size_t count, size_t room), needed,    \
            (to, from, count))
#define TERMINATED(name, needed)                                                                   \
  FORTIFIED(wchar_t *, name, (wchar_t * to, const wchar_t *from, size_t room), needed, (to, from))

COUNTED(wchar_t *, wmemcpy, count)
COUNTED(wchar_t *, wmemmove, count)
COUNTED(wchar_t *, wcsncpy, count)
COUNTED(wchar_t *, wcpncpy, count)
COUNTED(wchar_t *, wcsncat, wcslen(to) + wcsnlen(from, count) + 1)
TERMINATED(wcscpy, wcslen(from) + 1)
TERMINATED(wcpcpy, wcslen(from) + 1)
TERMINATED(wcscat, wcslen(to) + wcslen(from) + 1)

FORTIFIED(wchar_t *, wmemset, (wchar_t * to, wchar_t wide, size_t count, size_t room), count,
          (to, wide, count))
FORTIFIED(size_t, mbstowcs, (wchar_t * to, const char *from, size_t count, size_t room), count,
          (to, from, count))
FORTIFIED(size_t, wcstombs, (char *to, const wchar_t *from, size_t count, size_t room), count,
          (to, from, count))
FORTIFIED(size_t, mbsrtowcs,
          (wchar_t * to, const char **from, size_t count, mbstate_t *state, size_t room), count,
          (to, from, count, state))
FORTIFIED(size_t, wcsrtombs,
          (char *to, const wchar_t **from, size_t count, mbstate_t *state, size_t room), count,
          (to, from, count, state))
FORTIFIED(size_t, wcrtomb, (char *to, wchar_t wide, mbstate_t *state, size_t room), MB_CUR_MAX,
          (to, wide, state))
FORTIFIED(int, wctomb, (char *to, wchar_t wide, size_t room), MB_CUR_MAX, (to, wide))
FORTIFIED(wchar_t *, fgetws, (wchar_t * to, size_t room, int size, FILE *stream),
          size < 0 ? 0 : size, (to, size, stream))
FORTIFIED(int, vswprintf,
          (wchar_t * to, size_t size, int, size_t room, const wchar_t *format, va_list arguments),
          size, (to, size, format, arguments))

int __swprintf_chk(wchar_t *to, size_t size, int level, size_t room, const wchar_t *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __vswprintf_chk(to, size, level, room, format, arguments));
}

int __vfwprintf_chk(FILE *stream, int, const wchar_t *format, va_list arguments) {
  return vfwprintf(stream, format, arguments);
}

int __fwprintf_chk(FILE *stream, int, const wchar_t *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vfwprintf(stream, format, arguments));
}

int __wprintf_chk(int, const wchar_t *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vfwprintf(stdout, format, arguments));
}
