// paths: 1
// partial: 1
// complete: yes
// Once stdout is a file, what is printed can be read back.
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  int ends[2];
  char text[2];
  if (pipe(ends) || dup2(ends[1], 1) != 1)
    klee_abort();
  printf("%d", klee_range(10, 100, "number"));
  fflush(stdout);
  if (read(ends[0], text, 2) != 2)
    klee_abort();
  assert((text[0] != '4') | (text[1] != '2')); //~ assert
}
