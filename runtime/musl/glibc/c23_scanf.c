/* The names that the headers of glibc 2.38 and later give to scanf and its kin. */
#include "wrappers.h"

typedef struct _IO_FILE FILE;
extern FILE *stdin;
int vfscanf(FILE *stream, const char *format, va_list arguments);
int vsscanf(const char *text, const char *format, va_list arguments);

int __isoc23_vfscanf(FILE *stream, const char *format, va_list arguments) {
  return vfscanf(stream, format, arguments);
}

int __isoc23_vscanf(const char *format, va_list arguments) {
  return vfscanf(stdin, format, arguments);
}

int __isoc23_vsscanf(const char *text, const char *format, va_list arguments) {
  return vsscanf(text, format, arguments);
}

int __isoc23_fscanf(FILE *stream, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vfscanf(stream, format, arguments));
}

int __isoc23_scanf(const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vfscanf(stdin, format, arguments));
}

int __isoc23_sscanf(const char *text, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, vsscanf(text, format, arguments));
}
