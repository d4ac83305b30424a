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

/* Whether the walk met a directory that it could not read. */
static _Thread_local bool has_failed;

static int note_failure(const char *, int error) {
  has_failed |= error != ENOTDIR;
  return 0;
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
  has_failed = false;
  int result = __musl_glob(pattern, flags & ~GLOB_ERR, note_failure, found);
  if ((on_error || flags & GLOB_ERR) && (has_failed || result || flags & GLOB_NOCHECK))
    __klee_approximate("how glob reports a directory that it cannot read");
  return result;
}

ALIAS(glob64, glob);
ALIAS(globfree64, globfree);
