// each-klee: | --libc=klee
// paths: 16
// partial: 1
// complete: yes
// Parsing forks on the count of spaces, the presence of a sign and the count of digits alone.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char text[4];
  klee_make_symbolic(text, sizeof text, "text");
  text[3] = '\0';
  int value = atoi(text);
  if ((value > 999) | (value < -99))
    klee_abort();
  assert(value != -42); //~ assert
}
