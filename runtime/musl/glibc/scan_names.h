/* glibc has each function of the scanf family under a name for each dialect. */
#ifndef KLEE_MUSL_SCAN_NAMES_H
#define KLEE_MUSL_SCAN_NAMES_H

/* Otherwise <stdio.h> and <wchar.h> would rename the plain ones. */
#include <features.h>
#undef __GLIBC_USE_DEPRECATED_SCANF
#define __GLIBC_USE_DEPRECATED_SCANF 1

#include "scan.h"
#include "wrappers.h"

#define EACH_DIALECT(DO) DO(, GNU) DO(__isoc99_, C99) DO(__isoc23_, C23)

/* Defines `name` and `vname`, whose first parameters are those after `call`. */
#define SCANNERS(prefix, name, call, ...)                                                          \
  int prefix##v##name(__VA_ARGS__, va_list arguments) { return call; }                             \
  int prefix##name(__VA_ARGS__, ...) { RETURN_WITH_ARGUMENTS(format, call); }

#endif
