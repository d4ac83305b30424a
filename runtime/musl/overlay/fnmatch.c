/* musl's fnmatch, except that a byte that is no character stands for itself. */
#include <errno.h>
#include <stdlib.h>

static int character_or_byte(wchar_t *wide, const char *text, size_t limit) {
  int previous = errno, size = mbtowc(wide, text, limit);
  if (size >= 0)
    return size;
  errno = previous;
  *wide = 0xdc00 | (unsigned char)*text;
  return 1;
}

#define mbtowc character_or_byte
#include <regex/fnmatch.c>
