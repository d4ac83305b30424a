// paths: 1
// partial: 1
// complete: yes
// A string that may lack its terminator is an error on just those inputs.
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  char name[3];
  klee_make_symbolic(name, sizeof name, "name");
  printf("%.3s\n", name);
  puts(name); //~ ptr
}
