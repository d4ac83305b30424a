// paths: 6
// partial: 1
// complete: yes
// Text that the program can read forks once for each sign and length, and its bytes are exact.
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  signed char number;
  char text[8];
  klee_make_symbolic(&number, sizeof number, "number");
  klee_assume(number != 0);
  snprintf(text, sizeof text, "<%d>", number);
  assert(strcmp(text, "<-107>")); //~ assert
}
