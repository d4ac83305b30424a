// paths: 1
// partial: 1
// complete: yes
// The length of what was printed is exact, and forks only where the program tests it.
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  short number;
  char name[4];
  klee_make_symbolic(&number, sizeof number, "number");
  klee_make_symbolic(name, sizeof name, "name");
  name[3] = '\0';
  int length = printf("%d:%s\n", number, name);
  if ((length < 3) | (length > 11))
    klee_abort();
  assert(length != 11); //~ assert
}
