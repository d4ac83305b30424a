// A block is lost on one path. Blocks that a global reaches, even by their middle, are not.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=address' '%klee --check=leak' %s leak 'memory leak' 'detected memory leaks'
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>

static char **kept;

static void parse(int command) {
  char *scratch = malloc(10);
#ifndef CORRECT
  if (command == 9)
    return;
#endif
  free(scratch);
}

int main(void) {
  kept = malloc(sizeof *kept);
  *kept = (char *)malloc(100) + 50;
  fclose(fopen("/dev/null", "r"));
  parse(klee_int("command"));
  return 0;
}
