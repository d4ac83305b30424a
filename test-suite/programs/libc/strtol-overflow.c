// paths: 1
// partial: 1
// complete: yes
// Overflow is a condition on the digits, not a fork.
#include <assert.h>
#include <errno.h>
#include <klee/klee.h>
#include <limits.h>
#include <stdlib.h>

int main(void) {
  char text[] = "922337203685477580?";
  text[18] = klee_range('0', '9' + 1, "digit");
  errno = 0;
  long value = strtol(text, NULL, 10);
  if ((errno == ERANGE) != (text[18] > '7'))
    klee_abort();
  assert(value != LONG_MAX); //~ assert
}
