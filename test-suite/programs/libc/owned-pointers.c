// errors: none
// complete: yes
// Strings that the C library owns and returns can be read by the program.
#include <assert.h>
#include <errno.h>
#include <klee/klee.h>
#include <locale.h>
#include <string.h>

int main(void) {
  const char *message = strerror(ENOENT);
  assert(message[0] != '\0');
  const char *point = localeconv()->decimal_point;
  assert(point[0] == '.' && point[1] == '\0');
  return 0;
}
