/* perror, which does not fork on a symbolic prefix's length. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

void perror(const char *prefix) {
  const char *message = strerror(errno);
  if (prefix && *prefix) {
    fputs(prefix, stderr);
    fputs(": ", stderr);
  }
  fputs(message, stderr);
  fputs("\n", stderr);
}
