/* musl's glob, which lacks most of GNU's flags. */
#include "musl/glibc/approximate.h"
#include <glob.h>

#pragma clang diagnostic ignored "-Wsign-compare"
#pragma clang diagnostic ignored "-Wunused-parameter"
#pragma clang diagnostic ignored "-Wparentheses"
#undef weak_alias
#define weak_alias(target, name)
#define _BSD_SOURCE
#define glob __musl_glob
#include <regex/glob.c>
#undef glob
#include "libc/engine.h"
#undef glob64
#undef globfree64

/* The caller's flags and handler. To glibc, a file in the place of a directory is no error. */
static _Thread_local struct caller {
  int flags, (*on_error)(const char *, int);
} caller;

static int stops_at(const char *path, int error) {
  return error != ENOTDIR &&
         ((caller.on_error && caller.on_error(path, error)) || caller.flags & GLOB_ERR);
}

/* glibc drops a final slash in some cases, but never after a star that must match. */
static bool ends_in_odd_slash(const char *pattern, int flags) {
  size_t length = strlen(pattern);
  return length > 1 && pattern[length - 1] == '/' &&
         (flags & GLOB_NOCHECK || pattern[length - 2] != '*');
}

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
  if (flags & ~(GLOB_ERR | GLOB_MARK | GLOB_NOSORT | GLOB_DOOFFS | GLOB_NOCHECK | GLOB_APPEND |
                GLOB_NOESCAPE) ||
      strchr(pattern, '\\') || strstr(pattern, "//") || ends_in_odd_slash(pattern, flags))
    __klee_approximate("glob with GNU's flags, escapes or needless slashes");
  struct caller outer = caller;
  caller = (struct caller){flags, on_error};
  int result = __musl_glob(pattern, flags & ~GLOB_ERR, stops_at, found);
  caller = outer;
  return result;
}

ALIAS(glob64, glob);
ALIAS(globfree64, globfree);
