// errors: assert
// complete: yes
// A limit comes from the output of a fixed shell command.
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  unsigned char load;
  klee_make_symbolic(&load, sizeof load, "load");
  FILE *command = popen("echo 64", "r");
  if (!command)
    return 1;
  int limit = 0;
  if (fscanf(command, "%d", &limit) != 1 || pclose(command) != 0 || limit != 64)
    klee_abort();
  if (load == limit + 1)
    assert(0 && "goal");
  return 0;
}
