/* What _FORTIFY_SOURCE makes of printing to a stream. */
#include "wrappers.h"
#include <stdio.h>

int __vfprintf_chk(FILE *stream, int, const char *format, va_list arguments) {
  return vfprintf(stream, format, arguments);
}

int __vprintf_chk(int, const char *format, va_list arguments) {
  return vfprintf(stdout, format, arguments);
}

int __fprintf_chk(FILE *stream, int, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vfprintf(stream, format, arguments));
}

int __printf_chk(int, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vfprintf(stdout, format, arguments));
}

int __vdprintf_chk(int descriptor, int, const char *format, va_list arguments) {
  return vdprintf(descriptor, format, arguments);
}

int __dprintf_chk(int descriptor, int, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vdprintf(descriptor, format, arguments));
}
