/* What _FORTIFY_SOURCE makes of printing into memory; `room` is the destination's size. */
#include "wrappers.h"
#include <stdio.h>

int __vsnprintf_chk(char *buffer, size_t size, int, size_t room, const char *format,
                    va_list arguments) {
  if (size > room)
    REPORT_OVERFLOW("snprintf overflow");
  return vsnprintf(buffer, size, format, arguments);
}

int __snprintf_chk(char *buffer, size_t size, int level, size_t room, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __vsnprintf_chk(buffer, size, level, room, format, arguments));
}

int __vsprintf_chk(char *buffer, int, size_t room, const char *format, va_list arguments) {
  int length = vsnprintf(buffer, room, format, arguments);
  if (length >= 0 && (size_t)length >= room)
    REPORT_OVERFLOW("sprintf overflow");
  return length;
}

int __sprintf_chk(char *buffer, int level, size_t room, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __vsprintf_chk(buffer, level, room, format, arguments));
}

int __vasprintf_chk(char **text, int, const char *format, va_list arguments) {
  return vasprintf(text, format, arguments);
}

int __asprintf_chk(char **text, int, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vasprintf(text, format, arguments));
}
