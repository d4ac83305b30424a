/* For functions that only check their arguments and pass them on. */
#ifndef KLEE_MUSL_WRAPPERS_H
#define KLEE_MUSL_WRAPPERS_H

#include "libc/engine.h"
#include <stdarg.h>

/* The body of a variadic function; `call` may name `arguments`. */
#define RETURN_WITH_ARGUMENTS(last_named, call)                                                    \
  va_list arguments;                                                                               \
  va_start(arguments, last_named);                                                                 \
  int result = call;                                                                               \
  va_end(arguments);                                                                               \
  return result

/* Defines __name_chk, whose `room` is the size of the destination, in the unit of `needed`. */
#define FORTIFIED(type, name, parameters, needed, arguments)                                       \
  type __##name##_chk parameters {                                                                 \
    if ((size_t)(needed) > room)                                                                   \
      REPORT_OVERFLOW(#name " overflow");                                                          \
    return name arguments;                                                                         \
  }

#endif
