// A branch reads a member that one path leaves unset. Padding and bit-fields are no findings.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=memory' '%klee --check=all' %s uninit 'branch depends on an uninitialised value' 'use-of-uninitialized-value'
#include <klee/klee.h>
#include <stdlib.h>

struct record {
  char tag;
  int value;
  unsigned low : 3, high : 9;
};

int main(void) {
  int mode = 0;
  klee_make_symbolic(&mode, sizeof mode, "mode");
  struct record *record = malloc(sizeof *record);
  record->tag = 1;
  record->high = 300;
#ifndef CORRECT
  if (mode != 5)
#endif
    record->value = 2;
  struct record copy = *record;
  free(record);
  if (copy.tag != 1 || copy.high != 300)
    klee_abort();
  if (copy.value == 2)
    return 0;
  return 1;
}
