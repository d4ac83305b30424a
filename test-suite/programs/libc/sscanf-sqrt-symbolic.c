// complete: yes
// With no --libc, sscanf and sqrt are explored in full.
#include <assert.h>
#include <klee/klee.h>
#include <math.h>
#include <stdio.h>

int main(void) {
  char text[3];
  int number;
  klee_make_symbolic(text, sizeof text, "text");
  text[2] = '\0';
  if (sscanf(text, "%d", &number) != 1)
    return 0;
  if (sqrtf(number) == 7)
    assert(number != 49); //~ assert
}
