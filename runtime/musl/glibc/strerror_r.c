/* The reentrant forms of strerror, GNU's and POSIX's. */
#include "libc/engine.h"
#include <errno.h>
#include <string.h>

size_t strlcpy(char *to, const char *from, size_t size);

static bool is_unknown(const char *text) { return !strncmp(text, "Unknown error ", 14); }

char *strerror_r(int number, char *buffer, size_t size) {
  char *text = strerror(number);
  if (!is_unknown(text))
    return text;
  strlcpy(buffer, text, size);
  return buffer;
}

int __xpg_strerror_r(int number, char *buffer, size_t size) {
  const char *text = strerror(number);
  size_t length = strlcpy(buffer, text, size);
  if (is_unknown(text))
    return EINVAL;
  return length < size ? 0 : ERANGE;
}
