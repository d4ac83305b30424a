// A local that lives in a register is used as an index before it is set.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=memory -mllvm -msan-check-access-address' '%klee --check=uninit' %s uninit 'address depends on an uninitialised value' 'use-of-uninitialized-value'
#include <klee/klee.h>

static char table[256];

int main(void) {
  int mode = 0;
  unsigned char index;
  klee_make_symbolic(&mode, sizeof mode, "mode");
#ifndef CORRECT
  if (mode != 5)
#endif
    index = 1;
  return table[index];
}
