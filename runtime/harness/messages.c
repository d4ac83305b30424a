/* Lets a sanitizer check the arguments of glibc's functions for messages. Those format them inside the
 * library, where no sanitizer looks, so each first gives them to vsnprintf, which it does check. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define WEAK __attribute__((weak))
#define OF_GLIBC(name) ((__typeof__(name) *)dlsym((void *)-1 /* RTLD_NEXT */, #name))

/* Gives the size of the text with its terminator. */
static size_t check_arguments(const char *format, va_list arguments) {
  va_list copy;
  int error_number = errno;
  va_copy(copy, arguments);
  int length = format ? vsnprintf(NULL, 0, format, copy) : 0;
  va_end(copy);
  errno = error_number;
  return length < 0 ? 1 : length + 1u;
}

#define WITH_ARGUMENTS(statement)                                                                  \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  statement;                                                                                       \
  va_end(arguments)

#define WARNING(name)                                                                              \
  WEAK void v##name(const char *format, va_list arguments) {                                       \
    check_arguments(format, arguments);                                                            \
    OF_GLIBC(v##name)(format, arguments);                                                          \
  }                                                                                                \
  WEAK void name(const char *format, ...) { WITH_ARGUMENTS(v##name(format, arguments)); }

#define WITH_NUMBER(name)                                                                          \
  WEAK void v##name(int number, const char *format, va_list arguments) {                           \
    check_arguments(format, arguments);                                                            \
    OF_GLIBC(v##name)(number, format, arguments);                                                  \
  }                                                                                                \
  WEAK void name(int number, const char *format, ...) {                                            \
    WITH_ARGUMENTS(v##name(number, format, arguments));                                            \
  }

WARNING(warn)
WARNING(warnx)
WITH_NUMBER(err)
WITH_NUMBER(errx)
WITH_NUMBER(syslog)

/* These two have no form that takes a va_list, so they get the finished text. */
#define WITH_TEXT(statement)                                                                       \
  WITH_ARGUMENTS(char text[check_arguments(format, arguments)]; text[0] = 0;                       \
                 vsnprintf(text, sizeof text, format, arguments); statement)

WEAK void error(int status, int number, const char *format, ...) {
  WITH_TEXT(OF_GLIBC(error)(status, number, "%s", text));
}

WEAK void error_at_line(int status, int number, const char *file, unsigned line, const char *format,
                        ...) {
  WITH_TEXT(OF_GLIBC(error_at_line)(status, number, file, line, "%s", text));
}
